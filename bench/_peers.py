"""Runs a peer's script in the Python that has the packages of `peer-requirements.txt`."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any


def ask_peer(script: str, *arguments: object) -> Any:
    """The script lies beside this one, and prints JSON."""
    if "RICKBRAIN_PEER_PYTHON" not in os.environ:
        sys.exit("set RICKBRAIN_PEER_PYTHON to a Python that has bench/peer-requirements.txt")
    command = [os.environ["RICKBRAIN_PEER_PYTHON"], Path(__file__).with_name(script), *arguments]
    return json.loads(subprocess.check_output([str(part) for part in command]))
