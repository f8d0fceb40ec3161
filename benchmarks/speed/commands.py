"""The commands, each in a new process. `building` and `serving` time those that are not here."""

import json
from pathlib import Path

from benchmarks.data import DATA, TREC
from benchmarks.speed import patients
from benchmarks.speed.bench import Bench
from benchmarks.speed.corpus import trial_id

_BATCH = 20
_JUDGED = 5


def time_with_index(bench: Bench) -> None:
    index, trial = ("--index", bench.index()), trial_id(0)
    folder, notes = bench.scratch / "notes", patients.mixed_notes(bench.most_notes)[:_BATCH]
    note = patients.write_notes(folder, notes)[0]
    near = ("--near", patients.NEAR, "--within", patients.WITHIN)

    match = ("match", *index, "--any-status")
    bench.command("`match`, cold", *match, note)
    bench.command("`match`, open trials only", "match", *index, note)
    bench.command("`match --near --within`", *match, note, *near)
    for name, file in patients.write_large_records(bench.scratch).items():
        bench.command(f"`match`, {name}", *match, file, once=True)
    bench.command(f"`match`, {len(notes)} notes", *match, folder, once=True)
    bench.command("`check`", "check", *index, note, trial)
    bench.command("`trial`", "trial", *index, trial)
    bench.command(f"`screen`, {len(notes)} notes", "screen", *index, trial, folder, once=True)
    bench.command("`remove`", "remove", trial, "--index", bench.index_to_change(), once=True)
    _time_evaluating(bench, trial, notes[:_JUDGED])


def _time_evaluating(bench: Bench, trial: str, notes: list[str]) -> None:
    index, workdir = ("--index", bench.index()), ("--workdir", bench.scratch / "results")
    topics, qrels = _write_judged(bench.scratch)
    track = ("benchmark", "2021", "--topics", topics, "--qrels", qrels, "--no-download")
    bench.command(f"`benchmark`, {_JUDGED} topics", *track, *index, *workdir, once=True)
    train = ("train", topics, qrels, "--index", bench.index_to_change())
    bench.command(f"`train`, {_JUDGED} topics", *train, once=True)

    cases, run = bench.scratch / "cases.jsonl", bench.scratch / "run"
    cases.write_text("\n".join(json.dumps({"trial": trial, "note": note}) for note in notes))
    ideal = ("ideal-candidates", cases, *index, *workdir)
    bench.command(f"`ideal-candidates`, {len(notes)} notes", *ideal, once=True)
    run.write_text(f"1 Q0 {trial} 1 1.0 speed\n")
    bench.command("`eval --check`", "eval", run, "--check", *index, once=True)


def _write_judged(folder: Path) -> tuple[Path, Path]:
    """The first topics of TREC 2021, and their judgments."""
    topics, qrels = folder / "topics", folder / "qrels"
    patients.write_notes(topics, patients.topic_notes()[:_JUDGED])
    lines = (TREC / "ct" / "qrels2021.txt").read_text().splitlines(keepends=True)
    qrels.write_text("".join(line for line in lines if int(line.split()[0]) <= _JUDGED))
    return topics, qrels


def time_without_index(bench: Bench) -> None:
    [note] = patients.write_notes(bench.scratch / "notes", patients.mixed_notes(1))
    bench.command("`--help`", "--help")
    bench.command("`demo`", "demo")
    bench.command("`patient`", "patient", note)
    for name, file in patients.write_large_records(bench.scratch).items():
        bench.command(f"`patient`, {name}", "patient", file, once=True)

    trials = (TREC / "runs" / "ct2023" / "arthur.gz", TREC / "ct" / "qrels2023.txt")
    bench.command("`eval`, a TREC 2023 run", "eval", *trials, once=True)
    bench.command("`replay`, the same run", "replay", *trials, once=True)
    runs = sorted((TREC / "runs" / "cds2015").iterdir())
    qrels = ("--qrels", TREC / "cds" / "qrels-treceval-2015.txt")
    bench.command(f"`compare`, {len(runs)} CDS 2015 runs", "compare", *runs, *qrels, once=True)

    articles, index = DATA / "literature", ("--index", bench.scratch / "articles")
    job = f"`literature index`, {len(list(articles.iterdir()))} articles"
    bench.command(job, "literature", "index", articles, *index, once=True)
    bench.command("`literature search`, among them", "literature", "search", note, *index)
    bench.row("`reproduce-paper`", "not timed: it needs the paper's archive, from Zenodo")
    bench.row(
        "`--llm`, `--scheduler`", "not timed: the time is the model server's or the cluster's"
    )
