"""How a trial's criteria were understood, whoever the patient is."""

from msgspec import Struct

from trialsieve.eligibility.compiled import decode_compiled, decode_rule
from trialsieve.eligibility.compiler import compile_trial, criteria_texts
from trialsieve.eligibility.describing import describe
from trialsieve.eligibility.results import Side
from trialsieve.eligibility.tree import Formality, kinds_in, unread_words
from trialsieve.trials.model import Trial


class Understood(Struct, frozen=True):
    text: str
    side: Side
    cohorts: tuple[str, ...]
    reading: tuple[str, ...]
    """The rule in words, a line to a node."""
    fully_read: bool
    formality: bool
    """It is about nothing but consent, willingness or the investigator's judgement."""


def understand(trial: Trial) -> list[Understood]:
    compiled = decode_compiled(compile_trial(trial))
    understood = []
    for text, criterion in zip(criteria_texts(trial), compiled.criteria, strict=True):
        rule = decode_rule(criterion.rule)
        side = Side.INCLUSION if criterion.wanted else Side.EXCLUSION
        reading = tuple(describe(rule))
        if criterion.about_someone_else:
            reading = ("concerns someone other than the patient",)
        formality = kinds_in(rule) == {Formality}
        understood.append(
            Understood(text, side, criterion.cohorts, reading, not unread_words(rule), formality)
        )
    return understood
