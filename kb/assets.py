"""Files that are derived once, and kept in the model hub's cache for later processes."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from kb.errors import EncoderError


def asset(folder: str, name: str) -> Path:
    """Return where such a file is kept. It may not exist yet."""
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(HF_ASSETS_CACHE, "scriptkb", folder, name)


def kept(path: Path, derive: Callable[[], bytes]) -> bytes:
    """Return what `derive` gives. It runs only once, unless the cache can't be written to."""
    with suppress(OSError):
        return path.read_bytes()
    data = derive()
    with suppress(EncoderError):
        write_whole(path, data)
    return data


def write_whole(path: Path, data: bytes) -> None:
    """Write a file so that another process never sees half of it."""
    partial = path.with_name(uuid4().hex)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(data)
        os.replace(partial, path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise EncoderError(
            f"The encoder can't be kept in {path.parent}: {error.strerror}. "
            "Set HF_HOME to a folder that you can write to."
        ) from error
