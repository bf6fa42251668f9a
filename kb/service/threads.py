"""Threads keep the library's blocking calls off the event loop, and slow ones from quick ones."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from kb.errors import StoreError
from kb.knowledge_base import KnowledgeBase

Result = TypeVar("Result")
_MOST_QUICK_BYTES = 2_000


class StoreThread:
    """This thread has its own connection to the store. Its calls wait only for each other."""

    def __init__(self, db: str | None) -> None:
        self._kb = KnowledgeBase(db)
        self._thread = ThreadPoolExecutor(1)

    async def run(self, work: Callable[[KnowledgeBase], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, self._kb)

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        self._kb.close()


class QuestionThread(StoreThread):
    """This thread answers all waiting questions as one batch.

    Opening a transaction and changing threads each cost more than a usual answer does.
    """

    def __init__(self, db: str | None) -> None:
        super().__init__(db)
        self._waiting: list[tuple[object, asyncio.Future[Any]]] = []
        self._answering: asyncio.Task[None] | None = None

    async def answer(self, request: object) -> Any:
        reply = asyncio.get_running_loop().create_future()
        self._waiting.append((request, reply))
        if self._answering is None or self._answering.done():
            self._answering = asyncio.create_task(self._answer_waiting())
        if isinstance(outcome := await reply, Exception):
            raise outcome
        return outcome

    async def _answer_waiting(self) -> None:
        while self._waiting:
            taken, self._waiting = self._waiting, []
            outcomes = await self._outcomes([request for request, _ in taken])
            for (_, reply), outcome in zip(taken, outcomes, strict=True):
                if not reply.cancelled():
                    reply.set_result(outcome)

    async def _outcomes(self, requests: list[object]) -> list[Any]:
        try:
            return await self.run(lambda kb: list(kb.batch(requests)))
        except Exception as error:
            if isinstance(error, StoreError) or len(requests) == 1:
                return [error] * len(requests)
        # One caller's trouble must not become the others'.
        return [(await self._outcomes([request]))[0] for request in requests]


class StoreThreads:
    """The service has a thread for each kind of work, so that no kind holds up another."""

    def __init__(self, db: str | None) -> None:
        self.quick = QuestionThread(db)
        self.bulk = QuestionThread(db)
        self.cypher = StoreThread(db)
        self.writes = StoreThread(db)
        self.links = StoreThread(db)

    def for_question(self, size: int) -> QuestionThread:
        """Return the thread for a question of this size.

        A question's time goes into encoding its text, so its size in bytes foretells it.
        """
        return self.quick if size <= _MOST_QUICK_BYTES else self.bulk

    def close(self) -> None:
        for thread in vars(self).values():
            thread.close()
