"""Every query, one file each. Both stores run the same files, except those named `schema_…`."""

from functools import cache
from pathlib import Path


@cache
def query(name: str) -> str:
    return (Path(__file__).parent / f"{name}.cypher").read_text(encoding="utf-8")
