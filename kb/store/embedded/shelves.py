"""How the large values of `Model` nodes are spread over several columns, called shelves.

To add one value to a column of bytes, the engine reads and rewrites all of them, in three times
their memory. A null costs it next to nothing. So each model has its values on one shelf and nulls
on the others, and a write rewrites that shelf alone, or else one shelf at a time. Files have
shelves from format 4 on.
"""

import re
import zlib

from kb.store.driver import Row

_SHELVES = 16
_LARGE = "centroids", "data"
COLUMNS = [f"{name}_{shelf}" for shelf in range(_SHELVES) for name in _LARGE]

_READ = re.compile(rf"\b\w+\.(?:{'|'.join(_LARGE)})\b")
_WRITTEN = re.compile(rf"\b(?:{'|'.join(_LARGE)})(?=: )")


def concern(query: str) -> bool:
    """Say whether a query reads or writes the large values of models."""
    return ":Model" in query and bool(_READ.search(query) or _WRITTEN.search(query))


def reaching(query: str, parameters: Row) -> str:
    """Return such a query as it reads from any shelf, or creates its nodes on one."""
    if _WRITTEN.search(query):
        first = parameters["rows"][0] if "rows" in parameters else parameters
        shelf = zlib.crc32((first.get("id") or first["scenario"]).encode()) % _SHELVES
        return _WRITTEN.sub(rf"\g<0>_{shelf}", query)
    # The plain column holds what was stored before the file had shelves, and an owner's edits.
    shelves = ", ".join(rf"\g<0>_{shelf}" for shelf in range(_SHELVES))
    return _READ.sub(rf"coalesce(\g<0>, {shelves})", query)
