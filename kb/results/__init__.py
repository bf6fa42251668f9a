"""What `KnowledgeBase` returns. The JSON of every interface has these fields."""

from typing import TYPE_CHECKING

from kb.lazy import submodules_on_first_use

if TYPE_CHECKING:
    from kb.results import collections, contents, reports, reviews  # noqa: F401
else:
    __getattr__ = submodules_on_first_use(__name__)
