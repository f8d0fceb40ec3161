"""A run, from whichever kind of file or folder holds it."""

from pathlib import Path

from trialsieve.common.errors import InputError
from trialsieve.common.files import find_sources
from trialsieve.evaluation import trialmatchai
from trialsieve.evaluation.results_folder import RECIPE, read_results_folder
from trialsieve.evaluation.runs import Answer, Run, read_trec_run


def read_run(path: Path) -> Run:
    """A TREC run file, a `benchmark` result folder, or a TrialMatchAI result folder or archive."""
    if (path / RECIPE).exists():
        return read_results_folder(path)
    sources = list(find_sources([path]))
    answers: dict[str, Answer] = {}
    for folder, files in trialmatchai.by_folder(sources).items():
        if trialmatchai.is_topic_folder(files):
            if folder.name in answers:
                raise InputError(str(path), f"holds topic {folder.name} twice; name one run")
            answers[folder.name] = trialmatchai.read_answer(files)
    if answers:
        return Run(str(path), answers)
    if len(sources) == 1:
        return read_trec_run(sources[0])
    raise InputError(
        str(path), f"is not a result folder: it has no {RECIPE} and no TOPIC/ranked_trials.json"
    )
