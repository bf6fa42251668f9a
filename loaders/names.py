"""What a file's path says about it."""

import re
from pathlib import Path

_ENDINGS = re.compile(r"(\.[^.\s]+)+$")
_ABOUT_THE_FOLDER = re.compile(
    r"(.*[-_. ])?(read_?me|licen[cs]es?|copying|notices?|change(log|s)|contribut(ing|ors)|authors"
    r"|credits|citation|requirements|code.of.conduct)([-_.].*)?\.(md|markdown|te?xt)",
    re.IGNORECASE,
)


def ending(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).suffix


def scenario_of(file: Path) -> str:
    return _ENDINGS.sub("", file.name).replace("_", " ")


def is_about_its_folder(file: Path) -> bool:
    return bool(_ABOUT_THE_FOLDER.fullmatch(file.name.removesuffix(".gz")))


def visible_in(folder: Path) -> list[Path]:
    """To any depth, without what is hidden or is an office program's lock."""
    return [
        path
        for path in sorted(folder.rglob("*"))
        if not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
