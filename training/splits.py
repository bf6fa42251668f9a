"""Which of the library's scripts may be trained on, which fitted on, and which neither."""

from kb.library import Script, scripts
from kb.library.splits import Split, name_hash, split_of

__all__ = ["held_out", "name_hash", "reserved", "training"]


def reserved() -> list[Script]:
    """Return the scripts on the topics of the tests, and their near relatives."""
    return _scripts_of("reserved")


def held_out() -> list[Script]:
    """Return a tenth of the unreserved scripts, on which thresholds and probabilities are fit."""
    return _scripts_of("held out")


def training() -> list[Script]:
    """Return the scripts that the encoder and the order prior learn from."""
    return _scripts_of("training")


def _scripts_of(split: Split) -> list[Script]:
    return [script for script in scripts().values() if split_of(script) == split]
