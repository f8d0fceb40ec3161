"""How a trial's criteria were understood, whoever the patient is."""

from msgspec import Struct

from trialsieve.eligibility import compiler
from trialsieve.eligibility.describing import describe
from trialsieve.eligibility.results import Side
from trialsieve.eligibility.tree import Formality, fully_read, leaves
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
    compiled = compiler.decode_compiled(compiler.compile_trial(trial))
    understood = []
    for text, criterion in zip(compiler.criteria_texts(trial), compiled.criteria, strict=True):
        rule = compiler.decode_rule(criterion.rule)
        side = Side.INCLUSION if criterion.wanted else Side.EXCLUSION
        reading = tuple(describe(rule))
        if criterion.about_someone_else:
            reading = ("concerns someone other than the patient",)
        formality = all(isinstance(leaf, Formality) for leaf, _ in leaves(rule))
        understood.append(
            Understood(text, side, criterion.cohorts, reading, fully_read(rule), formality)
        )
    return understood
