"""The `kb` command. Each subcommand parses, calls one library method, and prints."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING

from kb.errors import KBError

if TYPE_CHECKING:
    from typer import Typer

# In the order of the help. Importing one adds its commands.
_COMMAND_MODULES = """
    ingest collecting building browsing corrections events steps texts service export evaluation
""".split()


def load_commands() -> "Typer":
    """Return the `kb` command with all its subcommands."""
    from kb.cli.app import app

    for module in _COMMAND_MODULES:
        import_module(f"kb.cli.{module}")
    return app


def main() -> None:
    # Induction runs a thread to a core, and a question's products are too small to share out.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # rows and modules come in bulk, and hold few cycles
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for terminals that lack some character
    try:
        load_commands()(prog_name="kb")
    except KeyboardInterrupt:
        sys.exit(130)
    except KBError as error:
        from kb.cli.output import print_error

        print_error(error, as_json="--json" in sys.argv)
        sys.exit(1)
    finally:
        if "torch" not in sys.modules:  # whose bindings would report leaks
            gc.freeze()  # or Python searches every module for cycles on its way out
