"""scriptkb learns how everyday activities go and answers questions about them."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

# `cli`, `cypher` and `loaders` stand beside this folder in a checkout, and in it once installed.
__path__ = extend_path(__path__, __name__)

if TYPE_CHECKING:
    from kb.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        """The library loads on first use, which keeps `kb --help` quick."""
        if name[0].isupper():
            return getattr(import_module("kb.public"), name)
        raise AttributeError(f"module 'kb' has no attribute {name!r}")
