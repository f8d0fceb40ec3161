"""Where users' data lives unless they say otherwise."""

import os
from pathlib import Path

from platformdirs import user_data_path


def data_folder() -> Path:
    return Path(os.environ.get("TRIALSIEVE_HOME") or user_data_path("trialsieve", appauthor=False))


def index_folder(chosen: Path | str | None = None) -> Path:
    return Path(chosen) if chosen else data_folder() / "index"
