"""Our own folder of results. Each topic is saved as it ends, so a stopped job can go on."""

import hashlib
from collections.abc import Callable, Mapping
from pathlib import Path
from time import perf_counter

import msgspec
from msgspec import Struct

from trialsieve.common.errors import InputError
from trialsieve.common.files import Source, find_sources
from trialsieve.common.replacing import write_atomically
from trialsieve.evaluation.rows import one_file
from trialsieve.evaluation.runs import Answer, Run, trec_lines
from trialsieve.evaluation.saved import read_json, write_json
from trialsieve.evaluation.topics import topic_order

RECIPE = "recipe.json"
RUN_FILE = "run.trec"
_TOPICS = "topics"
_FORMAT = 1


class Recipe(Struct, frozen=True, kw_only=True):
    """All that the results depend on. Saved results are reused only under the same recipe."""

    format: int = _FORMAT
    track: str
    corpus_size: int
    whole_corpus: bool
    settings: dict[str, str]
    versions: dict[str, str]
    checksums: dict[str, str]


class _SavedTopic(Struct, frozen=True):
    topic: str
    answer: Answer


def digest(value: object) -> str:
    """A short name for a value."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()[:12]


def answer_topics(
    folder: Path,
    recipe: Recipe,
    searches: Mapping[str, Callable[[], Answer]],
    tell: Callable[[str], None],
) -> Run:
    """Do each topic's search unless its answer is saved, and write the run file."""
    _claim(folder, recipe, tell)
    saved = _saved_answers(folder)
    if saved:
        tell(f"{folder}: {len(saved)} of {len(searches)} topics are done already")
    for topic, search in searches.items():
        if topic not in saved:
            start = perf_counter()
            saved[topic] = msgspec.structs.replace(search(), seconds=perf_counter() - start)
            # A topic's ID is the user's text, so it does not name the file.
            path = folder / _TOPICS / f"{digest(topic)}.json"
            write_atomically(path, msgspec.json.encode(_SavedTopic(topic, saved[topic])))
    answers = {topic: saved[topic] for topic in sorted(searches, key=topic_order)}
    run_name = folder.name.partition("-")[0]  # TREC takes 12 letters and digits.
    write_atomically(folder / RUN_FILE, "".join(trec_lines(answers, run_name)).encode())
    return Run(str(folder), answers, recipe.whole_corpus)


def read_results_folder(folder: Path) -> Run:
    return Run(str(folder), _saved_answers(folder), _recipe(one_file(folder / RECIPE)).whole_corpus)


def _claim(folder: Path, recipe: Recipe, tell: Callable[[str], None]) -> None:
    if (folder / RECIPE).exists():
        if _recipe(one_file(folder / RECIPE)) != recipe:
            number = 1
            while (aside := folder.with_name(f"{folder.name}.{number}")).exists():
                number += 1
            folder.rename(aside)
            tell(f"the settings, files or program have changed; the old results are in {aside}")
    elif folder.exists() and any(folder.glob("[!.]*")):
        raise InputError(str(folder), "holds other files; choose another --workdir")
    folder.mkdir(parents=True, exist_ok=True)
    write_json(folder / RECIPE, recipe)
    (folder / _TOPICS).mkdir(exist_ok=True)


def _recipe(source: Source) -> Recipe:
    recipe: Recipe = read_json(source, Recipe)
    if recipe.format > _FORMAT:
        raise InputError(source.name, "was written by a later release of trialsieve")
    return recipe


def _saved_answers(folder: Path) -> dict[str, Answer]:
    topics = (read_json(source, _SavedTopic) for source in find_sources([folder / _TOPICS]))
    return {saved.topic: saved.answer for saved in topics}
