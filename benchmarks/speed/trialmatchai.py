"""TrialMatchAI's fastest mode, beside trialsieve on the same trials and notes.

That mode is its own demo's: BM25, with no model and so no verdicts. It needs Python 3.11.
"""

import json
import os
import shutil
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.speed import patients
from benchmarks.speed.bench import HOME, Bench, bytes_in
from benchmarks.speed.building import time_build
from benchmarks.speed.corpus import corpus
from benchmarks.speed.install import new_environment
from benchmarks.speed.library import warm_matches
from benchmarks.timing import TRIALSIEVE, Usage, median_run, megabytes, run, spread
from trialsieve import Trial, read_trials

_RELEASE = "0.9.1"


def compare(bench: Bench) -> None:
    notes = patients.mixed_notes(bench.most_notes, every=10)
    files = patients.write_notes(bench.scratch / "notes", [patients.WARM_UP, *notes])
    rival = _TrialMatchAI(bench.scratch / "trialmatchai", bench.repeats)

    def row(job: str, result: object, ratio: float) -> None:
        bench.row(f"TrialMatchAI, {job}", f"{result}; {ratio:.1f} times trialsieve's time")

    ours, theirs = time_build(bench), rival.index(corpus(bench.size))
    disk = megabytes(bytes_in(rival.folder / "data" / "search"))
    rate = f"{bench.size / theirs.seconds:,.0f} trials/s"
    row("index", f"{rate}: {theirs}; {disk} on disk", theirs.seconds / ours.seconds)

    cold = ("match", files[1], "--index", bench.index(), "--any-status")
    ours, theirs = median_run(bench.repeats, *TRIALSIEVE, *cold), rival.cold_match(files[1])
    bench.row("`match`, cold", ours)
    row("cold match", theirs, theirs.seconds / ours.seconds)

    our_times, their_times = warm_matches(bench.index(), notes), rival.warm_matches(files)
    bench.row("Warm match", spread(our_times))
    row("warm match", spread(their_times), median(their_times) / median(our_times))


class _TrialMatchAI:
    def __init__(self, folder: Path, repeats: int) -> None:
        self.folder, self._repeats = folder, repeats
        environment = HOME / f"trialmatchai-{_RELEASE}"
        if not (environment / "bin" / "trialmatchai").exists():
            run(new_environment(environment), "-m", "pip", "install", f"trialmatchai=={_RELEASE}")
        offline = Path(__file__).with_name("offline.py")
        self._program = (environment / "bin" / "python", "-I", offline, "trialmatchai")
        run(*self._program, "demo", "--workdir", folder)
        self._clear("data", "results")
        self._switch_off_extras()

    def index(self, files: Path) -> Usage:
        """Its time leaves out parsing the registry's files, which is done for it here."""
        folder = self.folder / "data" / "trials_jsons"
        folder.mkdir(parents=True)
        for trial in read_trials(files):
            (folder / f"{trial.id}.json").write_text(json.dumps(_in_its_format(trial)))
        return self._stages(1, "prepare,index")

    def cold_match(self, note: Path) -> Usage:
        return self._stages(self._repeats, "ingest,match", f"--input={note}")

    def warm_matches(self, notes: list[Path]) -> list[float]:
        """In one process, the seconds from each patient's result to the next one's."""
        self._clear("data/patients", "results")
        self._stages(1, "ingest,match", *(f"--input={note}" for note in notes))
        results = [self.folder / "results" / note.stem / "ranked_trials.json" for note in notes]
        if not all(json.loads(result.read_text())["RankedTrials"] for result in results):
            raise RuntimeError("TrialMatchAI ranked no trial for a note")
        return np.diff(sorted(result.stat().st_mtime for result in results)).tolist()

    def _stages(self, times: int, stages: str, *inputs: str) -> Usage:
        options = ("--config", "config.json", "--only", stages, "--force", "all", "--no-entities")
        # Its own variables would override the configuration.
        variables = {k: v for k, v in os.environ.items() if not k.startswith("TRIALMATCHAI_")}
        command = (*self._program, "pipeline", *options, *inputs)
        return median_run(times, *command, cwd=self.folder, env=variables)

    def _switch_off_extras(self) -> None:
        """Reports, constraint scoring, and all but one dimension of vectors that BM25 ignores."""
        file = self.folder / "config.json"
        config = json.loads(file.read_text())
        config["reporting"]["emit_html"] = False
        config["search"]["first_level"]["write_reports"] = False
        config["constraints"]["enabled"] = False
        config["embedder"]["hashing_dimensions"] = 1
        file.write_text(json.dumps(config))

    def _clear(self, *names: str) -> None:
        for name in names:
            shutil.rmtree(self.folder / name)


def _in_its_format(trial: Trial) -> dict[str, object]:
    return {
        "nct_id": trial.id,
        "brief_title": trial.title,
        "official_title": trial.official_title,
        "brief_summary": trial.summary,
        "detailed_description": trial.description,
        "condition": trial.conditions,
        "eligibility_criteria": trial.criteria,
        "overall_status": trial.status.upper(),
        "gender": (trial.sex or "all").title(),
        "minimum_age": str(trial.minimum_age or ""),
        "maximum_age": str(trial.maximum_age or ""),
        "intervention": [{"name": each.name, "type": each.type} for each in trial.interventions],
        "location": [
            {"facility": site.name, "city": site.city, "country": site.country}
            for site in trial.sites
        ],
    }
