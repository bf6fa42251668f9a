"""Gathering new sequences: from people through a link, and from a language model."""

from typing import TYPE_CHECKING

from kb.lazy import submodules_on_first_use

if TYPE_CHECKING:
    from kb.collecting import generating, links, pacing, submitting  # noqa: F401
else:
    __getattr__ = submodules_on_first_use(__name__)
