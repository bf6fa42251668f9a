"""Which of the library's scripts may be trained on, which fitted on, and which neither."""

import hashlib
from pathlib import Path

from kb.library import Script, scripts

_RESERVED_NAMES = Path(__file__).with_name("reserved.txt")
_DESCRIPT_AREA = "common"


def reserved() -> list[Script]:
    """Return the scripts on the topics of the tests, and their near relatives."""
    lines = [line for line in _RESERVED_NAMES.read_text().splitlines() if not line.startswith("#")]
    names = {name.strip() for line in lines for name in line.replace(":", ";").split(";")}
    return [s for s in scripts().values() if s.area == _DESCRIPT_AREA or s.name in names]


def held_out() -> list[Script]:
    """Return a tenth of the unreserved scripts, on which thresholds and probabilities are fit."""
    return [script for script in _unreserved() if _is_held_out(script)]


def training() -> list[Script]:
    """Return the scripts that the encoder and the order prior learn from."""
    return [script for script in _unreserved() if not _is_held_out(script)]


def name_hash(script: Script) -> int:
    """Return a number that depends on the name alone, so that new scripts move no old one."""
    return int.from_bytes(hashlib.sha256(script.name.encode()).digest()[:8])


def _is_held_out(script: Script) -> bool:
    return name_hash(script) % 10 == 0


def _unreserved() -> list[Script]:
    names = {script.name for script in reserved()}
    return [script for script in scripts().values() if script.name not in names]
