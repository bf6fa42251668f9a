"""scriptkb learns how everyday activities go and answers questions about them.

`from kb import …` offers `KnowledgeBase`, and the types of its results and errors.
"""

from collections.abc import Iterator
from importlib import import_module
from pkgutil import extend_path, iter_modules
from typing import TYPE_CHECKING, Any

# `cli`, `cypher` and `loaders` stand beside this folder in a checkout, and in it once installed.
__path__ = extend_path(__path__, __name__)

if TYPE_CHECKING:
    # ruff: noqa: F403
    from kb.errors import *
    from kb.graph import *
    from kb.knowledge_base import KnowledgeBase as KnowledgeBase
    from kb.questions.ask import *
    from kb.questions.binding import *
    from kb.questions.checking import *
    from kb.questions.courses import *
    from kb.questions.events import *
    from kb.questions.locating import *
    from kb.questions.pairs import *
    from kb.questions.sorting import *
    from kb.questions.steps import *
    from kb.questions.stories import *
    from kb.results.answers import *
    from kb.results.collections import *
    from kb.results.contents import *
    from kb.results.reports import *
    from kb.results.reviews import *
else:

    def __getattr__(name: str) -> Any:
        """Load the library on first use, which keeps `kb --help` quick."""
        for module in _public_modules() if name[0].isupper() else ():
            found = getattr(import_module(module), name, None)
            if getattr(found, "__module__", None) == module:
                return found
        raise AttributeError(f"module 'kb' has no attribute {name!r}")


def _public_modules() -> Iterator[str]:
    yield from ("kb.knowledge_base", "kb.errors", "kb.graph")
    for package in "kb.questions", "kb.results":
        for module in iter_modules(import_module(package).__path__):
            yield f"{package}.{module.name}"
