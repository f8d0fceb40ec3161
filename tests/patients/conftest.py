import json

import pytest

from tests.patients.helpers import TODAY
from trialsieve import read_patients


@pytest.fixture
def load(tmp_path):
    """Write files from names and contents, and read the folder. Errors are collected."""

    def write_and_read(files, **options):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, dict | list):
                content = json.dumps(content)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        errors = write_and_read.errors = []
        found = read_patients(
            tmp_path, as_of=TODAY, on_error=lambda error: errors.append(str(error)), **options
        )
        return list(found)

    return write_and_read
