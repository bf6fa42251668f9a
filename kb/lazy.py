"""Packages whose modules are imported when they are first named. A command needs few of them."""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType


def submodules_on_first_use(package: str) -> Callable[[str], ModuleType]:
    """Return the `__getattr__` for such a package."""

    def submodule(name: str) -> ModuleType:
        if find_spec(f"{package}.{name}") is None:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return import_module(f"{package}.{name}")

    return submodule
