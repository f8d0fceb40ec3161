"""Topic IDs, which each copy of a track spells its own way."""

import re
from collections import defaultdict
from collections.abc import Iterable

from trialsieve.common.errors import TrialsieveError

_SPELLING = re.compile(r"(?:trec-(?P<year>20\d\d)|sigir-)?(?P<number>\d{1,18})", re.IGNORECASE)


def topic_order(topic: str) -> tuple[str, int, str]:
    year, number = _parts(topic)
    return year, len(number), number


def match_topics(judged: Iterable[str], answered: Iterable[str]) -> dict[str, str]:
    """For each judged topic that was answered, the answer's name: `7`, `007` or `trec-20217`."""
    by_number = defaultdict(list)
    for topic in answered:
        by_number[_parts(topic)[1]].append(topic)
    matched = {}
    for topic in judged:
        year, number = _parts(topic)
        fits = [name for name in by_number[number] if not year or _parts(name)[0] in ("", year)]
        if len(fits) > 1:
            raise TrialsieveError(
                f"topic {topic} could be {fits[0]} or {fits[1]}: give one track's results at a time"
            )
        if fits:
            matched[topic] = fits[0]
    return matched


def _parts(topic: str) -> tuple[str, str]:
    if found := _SPELLING.fullmatch(topic):
        return found["year"] or "", str(int(found["number"]))
    return "", topic
