"""Stated limits. Input past one is refused, except that events past theirs stay unassigned."""

import math
import os
from contextlib import suppress
from pathlib import Path

MAX_STEP_CHARACTERS = 5_000
MAX_NAME_CHARACTERS = 1_000
MAX_STEPS_IN_SEQUENCE = 1_000
MAX_FILE_BYTES = 1 << 30
MAX_EVENTS = 500


def usable_cores() -> int:
    """Return how many cores this process may keep busy, within a container's quota too."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    with suppress(OSError, ValueError):  # there is no such file, or its quota is "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores
