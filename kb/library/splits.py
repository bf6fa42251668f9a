"""What part each script has in making the shipped model."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Literal

from kb.library import Script

_RESERVED_NAMES = Path(__file__).with_name("reserved.txt")
_DESCRIPT_AREA = "common"

Split = Literal["training", "held out", "reserved"]


def split_of(script: Script) -> Split:
    """Return whether a script is learnt from, fitted on, or kept from both for its topic."""
    if script.area == _DESCRIPT_AREA or script.name in _reserved_names():
        return "reserved"
    return "held out" if name_hash(script) % 10 == 0 else "training"


def name_hash(script: Script) -> int:
    """Return a number that depends on the name alone, so that new scripts move no old one."""
    return int.from_bytes(hashlib.sha256(script.name.encode()).digest()[:8])


@cache
def _reserved_names() -> set[str]:
    lines = _RESERVED_NAMES.read_text(encoding="utf-8").splitlines()
    listed = (line.replace(":", ";") for line in lines if not line.startswith("#"))
    return {name.strip() for line in listed for name in line.split(";")}
