"""`python offline.py MODULE ARGUMENT...` is `python -m`, with Python's sockets kept from use."""

import runpy
import sys


def _refuse_network(event: str, _: object) -> None:
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        raise PermissionError("the benchmark runs without a network")


if __name__ == "__main__":
    sys.addaudithook(_refuse_network)
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
