"""How conditions present. `python -m training` compiles these tables into the diagnosis model."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from trialsieve.common.knowledge import load_table

FOLDER = Path(__file__).parent / "data" / "presentations"


class Presentation(Struct, frozen=True):
    names: tuple[str, ...]
    family: str
    typical_patient: str
    findings: str
    """Joined by semicolons, the most telling first."""


class Prior(Struct, frozen=True):
    condition: str
    commonness: Annotated[int, Meta(ge=0, le=3)] = 0
    sex: Literal["female", "male"] | None = None
    needs: str = ""


def load_priors() -> dict[str, Prior]:
    return {row.condition: row for row in load_table(FOLDER.parent / "priors.tsv", Prior)}


def load_presentations() -> list[Presentation]:
    return [row for path in sorted(FOLDER.glob("*.tsv")) for row in load_table(path, Presentation)]
