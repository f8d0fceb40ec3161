"""How every structured reader puts a record together."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from trialsieve.clinical.times import Interval
from trialsieve.common.errors import InputError
from trialsieve.patients.model import Address, Unused
from trialsieve.patients.record import Entry, EntryKind, Record, State, as_seen

MEMORY_BUDGET = 700 * 2**20
"""Entries held at once. An export with more is read in several passes, never through disk."""
PAUSE_EVERY = 100_000
"""Rows between two checks of that budget."""
MAX_LABEL_CHARACTERS = 5000
"""Entries can share one name by reference, so a long one would multiply."""

_SEXES = {"f": "female", "female": "female", "m": "male", "male": "male"}
_KIND_ORDER = [
    EntryKind.CONDITION, EntryKind.OBSERVATION, EntryKind.DRUG, EntryKind.PROCEDURE,
    EntryKind.ALLERGY, EntryKind.FAMILY, EntryKind.NOTE,
]  # fmt: skip
_decode_entry = msgspec.msgpack.Decoder(Entry).decode

Key = TypeVar("Key")


class RecordBuilder:
    """Entries are kept packed, as a large export holds those of many patients at once."""

    def __init__(self, id: str, source: str) -> None:
        self.id = id
        self.source = source
        self.born: Interval | None = None
        self.age = ""
        """In words, for a record that gives no birth date."""
        self.sex = ""
        self.deceased = False
        self.address: Address | None = None
        self.identifiers: list[str] = []
        self.warnings: list[str] = []
        self.size = 0
        self._has_refused = False
        self._entries: list[bytes] = []
        self._skipped: Counter[tuple[str, str, str]] = Counter()

    def add(self, entry: Entry) -> None:
        if not (entry.text.strip() or entry.codes):
            self.skip(f"{entry.kind} entry", "no text or code", entry.source)
            return
        if not entry.is_prose and len(entry.text) > MAX_LABEL_CHARACTERS:
            reason = f"has a name longer than the limit of {MAX_LABEL_CHARACTERS:,} characters"
            self.refuse(f"{entry.kind} entry", InputError(entry.source, reason))
            return
        packed = msgspec.msgpack.encode(replace(entry, text=as_seen(entry.text)))
        self._entries.append(packed)
        self.size += len(packed) + 48  # What Python spends on each.

    def skip(self, what: str, reason: str, source: str, count: int = 1) -> None:
        self._skipped[what, reason, source] += count

    def refuse(self, what: str, error: InputError) -> None:
        """For an entry that should have been usable. One warning stands for all of a patient's."""
        if not self._has_refused:
            self.warnings.append(f"{error}; it was not used")
        self._has_refused = True
        self.skip(what, error.reason, error.source)

    def clear(self) -> None:
        self._entries, self._skipped, self.size = [], Counter(), 0

    def build(self) -> Record:
        """Active problems lead, and within a kind the newest day comes first."""
        entries = sorted(map(_decode_entry, dict.fromkeys(self._entries)), key=_rank)
        return Record(
            id=self.id,
            source=self.source,
            entries=(*self._demographics(), *entries),
            deceased=self.deceased,
            address=self.address,
            identifiers=tuple(filter(None, self.identifiers)),
            unused=tuple(Unused(*key, count) for key, count in self._skipped.items()),
            warnings=tuple(dict.fromkeys(self.warnings)),
        )

    def _demographics(self) -> list[Entry]:
        """As the lines of a form, so that one reader serves notes and records."""
        sex = _SEXES.get(self.sex.strip().lower())
        lines = [
            f"Date of birth: {self.born}" if self.born else self.age and f"Age: {self.age}",
            sex and f"Sex: {sex}",
        ]
        text = "\n".join(filter(None, lines))
        return [Entry(text, self.source, EntryKind.PERSON)] if text else []


def gather(
    builders: Mapping[Key, RecordBuilder],
    fill: Callable[[Mapping[Key, RecordBuilder]], Iterator[None]],
) -> Iterator[Record]:
    """The records of an export whose files are not ordered by patient.

    `fill` reads the export once, adds to the builders that it is given, and yields now and then.
    """
    waiting = dict(builders)
    while waiting:
        current = dict(waiting)
        for _ in fill(current):
            held = sum(builder.size for builder in current.values())
            while held > MEMORY_BUDGET and len(current) > 1:
                _, postponed = current.popitem()
                held -= postponed.size
                postponed.clear()
        for key, builder in current.items():
            yield builder.build()
            builder.clear()
            del waiting[key]


def _rank(entry: Entry) -> tuple[int, bool, int, int]:
    is_over = entry.state not in (State.ACTIVE, State.UNSTATED) or entry.ended is not None
    day = entry.began or entry.recorded
    newest_first = -day.latest.toordinal() if day else 0
    return (
        _KIND_ORDER.index(entry.kind),
        is_over and entry.kind is not EntryKind.OBSERVATION,
        newest_first,
        entry.minute,  # Of two lines with one date, the second counts as the later.
    )
