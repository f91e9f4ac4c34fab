"""An address that is not loopback, in a network that only one test has. Needs root."""

import ctypes
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ADDRESS = "10.213.1.1"
CLONE_NEWNET = 0x40000000


@contextmanager
def own_network() -> Iterator[str]:
    """For this thread, and for the threads and processes that it starts."""
    libc = ctypes.CDLL(None, use_errno=True)
    with Path("/proc/thread-self/ns/net").open() as former:
        assert libc.unshare(CLONE_NEWNET) == 0, "a network of its own needs root"
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            subprocess.run(["ip", "address", "add", ADDRESS, "dev", "lo"], check=True)
            yield ADDRESS
        finally:
            assert libc.setns(former.fileno(), CLONE_NEWNET) == 0
