"""Fits every threshold and probability on the held-out scenarios, into `kb/parameters.json`.

Each section of that file comes from the function `fit` of `training/fit_<section>.py`.
Run: python -m training.fit [SECTION…]
"""

import json
import subprocess
import sys
from importlib import import_module

from kb.parameters import FILE

# A section is fitted on top of those before it.
SECTIONS = (
    "participants",
    "induction",
    "matching",
    "order",
    "checking",
    "scenarios",
    "questions",
    "links",
    "review",
    "options",
)


def write(section: str) -> None:
    """Fit one section and put it in the file, leaving the others as they are."""
    values = import_module(f"training.fit_{section}").fit()
    sections = json.loads(FILE.read_text(encoding="utf-8")) | {section: values}
    FILE.write_text(json.dumps(sections, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    wanted = sys.argv[1:] or SECTIONS
    if len(wanted) == 1:
        write(wanted[0])
    else:  # a fresh process for each, since the package reads the file once
        for name in wanted:
            subprocess.run([sys.executable, "-m", "training.fit", name], check=True)
