"""Callers' raw Cypher, in a process of its own.

Some queries crash the embedded engine, and others outlast its timeout.
"""

from functools import cache
from typing import Any

import anyio
from anyio import to_process

from kb.errors import QueryError
from kb.knowledge_base import KnowledgeBase
from kb.results.encoding import to_json

_SECONDS_TO_START = 10
_connected = cache(KnowledgeBase)


class CypherProcess:
    def __init__(self, db: str | None) -> None:
        self._db = db
        self._turn = anyio.Lock()

    async def rows(self, arguments: dict[str, Any]) -> bytes:
        """The JSON of `KnowledgeBase.cypher`."""
        try:
            async with self._turn:
                with anyio.fail_after(arguments["timeout"] + _SECONDS_TO_START):
                    return await to_process.run_sync(_rows, self._db, arguments, cancellable=True)
        except TimeoutError as error:
            raise QueryError("The query timed out. Narrow it.") from error
        except anyio.BrokenWorkerProcess as error:
            raise QueryError("The query crashed the engine. The store is unchanged.") from error


def _rows(db: str | None, arguments: dict[str, Any]) -> bytes:
    return to_json(_connected(db).cypher(**arguments))
