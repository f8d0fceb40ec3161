"""What a search for articles may add to BM25, and what it may be asked."""

from collections.abc import Iterable
from enum import StrEnum

from trialsieve.common.errors import TrialsieveError


class Technique(StrEnum):
    NEGATION = "negation"
    CONCEPTS = "concepts"
    DIAGNOSES = "diagnoses"
    EMBEDDING = "embedding"
    FEEDBACK = "feedback"
    FIELDS = "fields"
    QUESTION = "question"


class Question(StrEnum):
    DIAGNOSIS = "diagnosis"
    TEST = "test"
    TREATMENT = "treatment"


Techniques = frozenset[Technique]

BASELINE: Techniques = frozenset()
DEFAULTS: Techniques = frozenset(Technique) - {Technique.FEEDBACK}


def switched(on: Iterable[str] = (), off: Iterable[str] = ()) -> Techniques:
    """The defaults, less those that are off, plus those that are on. `all` names each."""
    added, removed = _named(on), _named(off)
    return added - removed if added == frozenset(Technique) else (DEFAULTS - removed) | added


def _named(lists: Iterable[str]) -> Techniques:
    names = {name.strip().lower() for names in lists for name in names.split(",")}
    try:
        return frozenset(Technique if "all" in names else map(Technique, names))
    except ValueError:
        raise TrialsieveError(f"a technique is one of: {', '.join(Technique)}; or all") from None
