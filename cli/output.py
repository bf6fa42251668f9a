"""Printing: results to stdout, all else to stderr, and users' text never as markup."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

import typer

from kb.errors import KBError

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.table import Table
    from rich.text import Text

Result = TypeVar("Result")
LONG_LISTING = 50  # rows
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


def emit(result: Result, as_json: bool, view: Callable[[Result], None]) -> None:
    """Print a result, and exit with 1 if it says that nothing matched."""
    if as_json:
        print_json(result)
    else:
        view(result)
    if not getattr(result, "answered", True):
        raise typer.Exit(1)


def print_json(result: object, flush: bool = True) -> None:
    """Print a result or an error as one line of JSON."""
    from kb.results.encoding import to_json

    sys.stdout.buffer.write(to_json(result) + b"\n")
    if flush:
        sys.stdout.flush()


def print_error(error: KBError, as_json: bool) -> None:
    """Print an error to stderr, and with `as_json` to stdout too."""
    if as_json:
        print_json(error)
    lines = (_CONTROL.sub(" ", line) for line in str(error).splitlines())
    console(stderr=True).print(text("Error: ", "bold red") + "\n".join(lines), soft_wrap=True)


def console(stderr: bool = False) -> "Console":
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    width = None if stream.isatty() else 120
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def show(*parts: "RenderableType") -> None:
    """Print one line of text, which is never wrapped, or one table."""
    console().print(*parts, sep="", soft_wrap=not hasattr(parts[0], "columns"))


def note(message: str, style: str = "yellow") -> None:
    """Print a remark to stderr."""
    console(stderr=True).print(text(message, style), soft_wrap=True)


def text(content: object, style: str = "") -> "Text":
    """Return plain text with control characters as spaces, so that it can't steer the terminal."""
    from rich.text import Text

    return Text.assemble((_CONTROL.sub(" ", str(content)), style))


def table(*headers: str) -> "Table":
    """Return an empty table. A header that starts with ">" makes a column of numbers."""
    from rich import box
    from rich.table import Table

    made = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    for header in headers:
        if header.startswith(">"):
            made.add_column(text(header[1:]), justify="right", no_wrap=True)
        else:
            made.add_column(text(header), overflow="fold")
    return made


def bar(share: float) -> "Text":
    """Return a share as a bar with its percentage."""
    filled = round(10 * share)
    return text("█" * filled, "cyan") + text("·" * (10 - filled), "dim") + f" {share:4.0%}"


def count(number: int, noun: str) -> str:
    """Return a number with its noun: "1 event" or "2 events"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """Show a bar on a terminal until the work is done, and yield the function that advances it."""
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn

    columns = SpinnerColumn(), description, BarColumn(), TaskProgressColumn()
    quiet = not sys.stderr.isatty()
    with Progress(*columns, console=console(stderr=True), transient=True, disable=quiet) as bars:
        task = bars.add_task("", total=None)
        yield lambda done, total: bars.update(task, completed=done, total=total)
