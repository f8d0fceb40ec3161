"""The table of how conditions present. `python -m training` compiles it into the diagnosis model."""

from pathlib import Path

from msgspec import Struct

from trialsieve.common.knowledge import load_table

FOLDER = Path(__file__).parent / "data" / "presentations"


class Presentation(Struct, frozen=True):
    names: tuple[str, ...]
    family: str
    typical_patient: str
    findings: str
    """Joined by semicolons, the most telling first."""


def load_presentations() -> list[Presentation]:
    return [row for path in sorted(FOLDER.glob("*.tsv")) for row in load_table(path, Presentation)]
