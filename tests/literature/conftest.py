from tests.evaluation.conftest import command, only_loopback, write

__all__ = ["command", "only_loopback", "write"]
