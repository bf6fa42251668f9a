"""The `kb` command. Each subcommand parses, calls one library method, and prints."""

import atexit
import errno
import gc
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from kb.errors import KBError

if TYPE_CHECKING:
    from typer import Typer

# In the order of the help. Importing one adds its commands.
_COMMAND_MODULES = """
    ingest collecting building browsing corrections events steps texts service export evaluation
""".split()


def load_commands(only: str = "") -> "Typer":
    """Return the `kb` command with all its subcommands, or `only` one if it has that.

    Importing and preparing the others would take a tenth of a question's time.
    """
    from typer.main import get_command_name

    from kb.cli.app import app

    # From the end, which spares a question the imports of the commands that build.
    for module in _COMMAND_MODULES[:: -1 if only.isalpha() else 1]:
        import_module(f"kb.cli.{module}")
        for command in app.registered_commands:
            assert command.callback is not None
            if only == (command.name or get_command_name(command.callback.__name__)):
                app.registered_commands, app.registered_groups = [command], []
                return app
    return app


def main() -> None:
    """Run the command, and end the process without the slow freeing of all that it loaded."""
    statuses: list[int] = []

    @atexit.register  # before the libraries' own, so that it runs after them
    def leave() -> None:
        with suppress(OSError):  # Python's own way out reports it
            for status in statuses:
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(status)

    try:
        run()
    except SystemExit as ending:
        if isinstance(ending.code, int):
            statuses.append(ending.code)
        raise


def run() -> None:
    """Run the command that the process's arguments give, and raise `SystemExit`."""
    # Induction runs a thread to a core, and a question's products are too small to share out.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them is slow
    gc.set_threshold(100_000)  # rows and modules come in bulk, and hold few cycles
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for terminals that lack some character
    try:
        load_commands("".join(sys.argv[1:2]))(prog_name="kb")
    except KeyboardInterrupt:
        sys.exit(130)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        sys.exit(f"Error: The output can't be written: {error.strerror}.")
    except KBError as error:
        from kb.cli.output import print_error

        print_error(error, as_json="--json" in sys.argv)
        sys.exit(1)
