"""The last release, which `bench/run` builds from the history."""

import os
import sys
from pathlib import Path


def last_release() -> Path:
    if "RICKBRAIN_LAST_RELEASE" not in os.environ:
        sys.exit("set RICKBRAIN_LAST_RELEASE to a release build of the last release")
    return Path(os.environ["RICKBRAIN_LAST_RELEASE"])
