import pytest
from typer.testing import CliRunner

from tests.cohort.ward import AS_OF, DIABETES, NOTES, OTHERS
from trialsieve.cli import app
from trialsieve.index.writer import update_index


@pytest.fixture(scope="session")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("index")
    update_index(folder, [DIABETES, *OTHERS], workers=1)
    return folder


@pytest.fixture
def ward(tmp_path):
    folder = tmp_path / "ward"
    folder.mkdir()
    for name, note in NOTES.items():
        (folder / f"{name}.txt").write_text(note)
    return folder


@pytest.fixture
def run(index):
    """The command line in this process. A `TrialsieveError` is raised, not printed."""

    def run(command, *arguments):
        options = ["--index", index, "--as-of", AS_OF]
        words = map(str, [command, *options, *arguments])
        return CliRunner().invoke(app, list(words), catch_exceptions=False)

    return run
