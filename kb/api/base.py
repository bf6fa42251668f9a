"""What all of `KnowledgeBase`'s methods stand on."""

import os
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Concatenate, ParamSpec, Self, TypeVar

from kb.reasoning.knowledge import Knowledge
from kb.store.graph import StoredGraph
from kb.store.scenarios import Scenario
from kb.store.store import Store
from kb.text.encoder_files import encoder_version

SCENARIOS_IN_MEMORY = 64


class Base:
    def __init__(self, db: str | os.PathLike[str] | None = None) -> None:
        """`db` is a file or a Neo4j address. It defaults to KB_DB, then to scripts.kb."""
        self._store = Store(db)

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _knowledge(self, scenario: Scenario) -> Knowledge:
        store = self._store

        def loader() -> Callable[[Scenario, str | None], Knowledge]:
            return lru_cache(SCENARIOS_IN_MEMORY)(lambda s, _: Knowledge(StoredGraph(store, s)))

        version = encoder_version(scenario.settings.encoder) if scenario.settings else None
        return store.remembered("knowledge", loader)(scenario, version)


Api = TypeVar("Api", bound=Base)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

QUESTIONS: list[str] = []


def reads(
    method: Callable[Concatenate[Api, Arguments], Result],
) -> Callable[Concatenate[Api, Arguments], Result]:
    """Run the method on one state of the store."""

    @wraps(method)
    def reading(self: Api, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return self._store.read(lambda: method(self, *args, **kwargs))

    return reading


def question(
    method: Callable[Concatenate[Api, Arguments], Result],
) -> Callable[Concatenate[Api, Arguments], Result]:
    """A method that reads, and that every interface offers under its name."""
    QUESTIONS.append(method.__name__)
    return reads(method)
