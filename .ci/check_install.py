"""Fails if a default install lacks a file of the package, or a library that it imports."""

import pkgutil
import subprocess
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import kb
from kb.errors import SetupError

CHECKOUT = Path(__file__).resolve().parent.parent
INSTALLED = Path(kb.__file__).parent
EXTRAS = {"torch", "nltk", "spacy", "distributed", "openai"}

listed = ["git", "-C", str(CHECKOUT), "ls-files", "kb", "cli", "cypher", "loaders"]
for file in subprocess.check_output(listed, text=True).splitlines():
    assert (INSTALLED / file.removeprefix("kb/")).exists(), f"{file} is not in the package"
for name in ("cli", "cypher", "loaders", *EXTRAS):
    assert find_spec(name) is None, f"{name} came with the default install"
for module in pkgutil.walk_packages(kb.__path__, "kb."):
    try:
        import_module(module.name)
    except (ImportError, SetupError) as error:
        if getattr(error.__cause__ or error, "name", None) not in EXTRAS:
            raise
