"""Train the static encoder. It sees registry text and model-written cases, and no judgments."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from training.conditions import Condition
from training.contrastive import Example, train
from training.corpus import Bag
from trialsieve.index.encoding import Text
from trialsieve.search.arrays import Array, save_arrays
from trialsieve.search.encoder import locate
from trialsieve.search.segment import Rows
from trialsieve.search.terms import Terms


@dataclass(frozen=True)
class Recipe:
    width: int = 192
    most_terms: int = 66_000
    """With the width, this keeps the file under 15 MB."""
    epochs: int = 6
    trials_in_batch: int = 2048
    cases_in_batch: int = 384
    trial_dropout: float = 0.4
    case_dropout: float = 0.3
    hide_heading: float = 0.4
    """How often the heading's words are hidden, so a disease is reached from its description."""
    concepts_only: float = 0.4
    vignette_share: float = 0.55
    noise: float = 0.1
    """The share of another case's terms that is mixed in, as background."""


def train_encoder(
    trials: Sequence[Bag],
    sample: Sequence[Bag],
    conditions: Sequence[Condition],
    path: Path,
    seed: int,
    recipe: Recipe,
) -> None:
    """`sample` is the part of `trials` that is a fair sample of the registry."""
    random = np.random.default_rng(seed)
    terms, sizes = _choose_terms(trials, conditions, recipe.most_terms)
    start = random.standard_normal((len(terms), recipe.width), np.float32) * sizes[:, None]
    examples = _Examples(terms, trials, conditions, random, recipe)
    vectors = train(start, examples.batches(), recipe.epochs * examples.steps_in_epoch)
    scales = np.abs(vectors).max(1) / 127
    packed = np.rint(vectors / scales[:, None]).astype(np.int8)
    arrays = {"terms": terms, "scales": scales, "vectors": packed, **_statistics(sample, trials)}
    checksum = xxh3_64_intdigest(b"".join(array.tobytes() for array in arrays.values()))
    replace_arrays(path, arrays | {"checksum": np.array([checksum], np.uint64)})


def replace_arrays(path: Path, arrays: dict[str, Array]) -> None:
    """A running program has the old file mapped, so that is replaced and never written over."""
    save_arrays(path.with_suffix(".draft"), arrays)
    path.with_suffix(".draft").replace(path)


def _count(bags: Iterable[Terms], among: Terms | None = None) -> tuple[Terms, Array]:
    terms, counts = np.unique(np.concatenate(list(bags)), return_counts=True)
    if among is None:
        return terms, counts
    places, known = locate(terms, among)
    return among, counts[places] * known


def _choose_terms(
    trials: Sequence[Bag], conditions: Sequence[Condition], most: int
) -> tuple[Terms, Array]:
    """The terms that are seen most, and how long their vectors start: by IDF, and phrases short."""
    findings = [t for c in conditions for t in (*c.findings, *c.annotations, *[c.name_terms] * 2)]
    cases = [case.description for condition in conditions for case in condition.cases]
    clinical = [*map(np.unique, findings), *(case.terms for case in cases)]
    terms, in_clinical = _count(
        clinical, _count([*clinical, *(t.heading for t in trials), *(t.words for t in trials)])[0]
    )
    _, as_word = _count((trial.words for trial in trials), terms)
    _, in_headings = _count((trial.heading for trial in trials), terms)
    is_word = (as_word > 0) | np.isin(terms, np.concatenate([c.terms[c.is_stem] for c in cases]))
    worth = np.where(
        is_word, as_word + 2 * in_headings + 4 * in_clinical, 0.6 * in_headings + 1.5 * in_clinical
    )
    chosen = np.sort(np.argsort(-worth, kind="stable")[:most])
    seen = np.maximum(np.where(is_word, as_word, 4 * in_headings), 5 * in_clinical).clip(
        1, len(trials) / 2
    )
    sizes = np.log(len(trials) / seen) / 8 * np.where(is_word, 1, 0.3)
    return terms[chosen], sizes[chosen].astype(np.float32)


def _statistics(sample: Sequence[Bag], trials: Sequence[Bag]) -> dict[str, Array]:
    terms, counts = _count(terms for trial in sample for terms in (trial.words, trial.targets))
    terms, counts = terms[counts >= 3], counts[counts >= 3]
    _, naming = _count((trial.naming for trial in sample), terms)
    rarity = np.log(len(sample) / counts) / np.log(len(sample) / 2)
    importance = rarity * (0.25 + 0.75 * np.sqrt(naming / (counts + 3)))
    with_criteria = [trial for trial in trials if trial.demanded is not None]
    _, headed = _count((trial.heading for trial in with_criteria), terms)
    _, demanded = _count((trial.demanded for trial in with_criteria), terms)
    return {
        "demand": (rarity * ((demanded + 0.3) / (headed + 2)) ** 2).astype(np.float16),
        "counted": terms,
        "rarity": rarity.astype(np.float16),
        "importance": importance.astype(np.float16),
    }


class _Examples:
    """A trial's text leads to its heading; a case leads to its condition, or to a trial of it."""

    def __init__(
        self,
        terms: Terms,
        trials: Sequence[Bag],
        conditions: Sequence[Condition],
        random: np.random.Generator,
        recipe: Recipe,
    ) -> None:
        self._terms, self._random, self._recipe = terms, random, recipe
        self._hidden = np.zeros(len(terms), bool)
        groups: dict[object, int] = defaultdict(lambda: len(groups))
        self._headings: dict[int, list[Rows]] = defaultdict(list)
        self._trials = []
        for number, trial in enumerate(trials):
            parts = (trial.heading, trial.heading_concepts, trial.body, trial.description)
            heading, concepts, body, description = map(self._rows, parts)
            if len(heading) > 1 and len(body) > 8:
                group = groups[trial.condition or number]
                self._trials.append((heading, concepts, body, description, group))
                self._headings[group].append(heading)
        self.steps_in_epoch = len(self._trials) // recipe.trials_in_batch

        self._groups = [groups[c.concept or c.names[0]] for c in conditions]
        self._names = [self._rows(c.name_terms) for c in conditions]
        self._families = [self._rows(Text.of(c.family).terms) for c in conditions]
        self._typical = [self._rows(Text.of(*c.typical_patients).terms) for c in conditions]
        self._findings = [
            list(map(self._rows, c.findings + c.annotations[:10])) for c in conditions
        ]
        self._vignettes = [
            (self._rows(case.description.terms), number)
            for number, condition in enumerate(conditions)
            for case in condition.cases
        ]
        odds = np.array([(len(self._headings[group]) + 1) ** 0.25 for group in self._groups])
        self._odds = odds / odds.sum()

    def batches(self) -> Iterator[list[Example]]:
        size, cases = self._recipe.trials_in_batch, self._recipe.cases_in_batch
        vignettes = int(cases * self._recipe.vignette_share)
        for _ in range(self._recipe.epochs):
            order = self._random.permutation(len(self._trials))
            for numbers in order[: self.steps_in_epoch * size].reshape(-1, size):
                made_up = self._random.choice(len(self._odds), cases - vignettes, p=self._odds)
                yield [
                    *map(self._trial_example, numbers),
                    *(self._case_example(*self._any(self._vignettes)) for _ in range(vignettes)),
                    *(self._case_example(self._made_up_case(number), number) for number in made_up),
                ]

    def _trial_example(self, number: int) -> Example:
        heading, concepts, query, description, group = self._trials[number]
        if len(description) > 20 and self._chance(0.3):
            query = description
        if self._chance(self._recipe.hide_heading):
            self._hidden[heading] = True
            query = query[~self._hidden[query]]
            self._hidden[heading] = False
        document = (
            concepts if len(concepts) and self._chance(self._recipe.concepts_only) else heading
        )
        return Example(self._some(query, 1 - self._recipe.trial_dropout), document, group)

    def _case_example(self, case: Rows, number: int) -> Example:
        background = self._some(self._any(self._vignettes)[0], self._recipe.noise)
        query = np.union1d(self._some(case, 1 - self._recipe.case_dropout), background)
        group = self._groups[number]
        if self._headings[group] and self._chance(0.5):
            return Example(query, self._any(self._headings[group]), group)
        family = self._families[number][: None if self._chance(0.4) else 0]
        return Example(query, np.concatenate([self._names[number], family]), group)

    def _made_up_case(self, number: int) -> Rows:
        findings = self._findings[number]
        chosen = self._random.permutation(len(findings))[: self._random.integers(4, 10)]
        return np.unique(np.concatenate([self._typical[number], *(findings[at] for at in chosen)]))

    def _rows(self, terms: Terms) -> Rows:
        places, known = locate(self._terms, terms)
        return places[known]

    def _some(self, rows: Rows, share: float) -> Rows:
        return rows[self._random.random(len(rows)) < share]

    def _any(self, choices):
        return choices[self._random.integers(len(choices))]

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability
