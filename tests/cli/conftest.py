from tests.evaluation.conftest import command, only_loopback, write  # noqa: F401
from tests.reader.conftest import server  # noqa: F401
