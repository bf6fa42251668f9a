"""The library's scripts as sequences that can be stored."""

from collections.abc import Iterable

from kb.errors import NotFoundError
from kb.library import Script, scripts
from kb.sequences import LIBRARY, Labels, Sequence, name_key, nearest_names


def named(names: Iterable[str]) -> list[Script]:
    """Return the scripts with these names, or all of them for no name."""
    known = {name_key(name): script for name, script in scripts().items()}
    wanted = {name_key(name): name for name in names}
    for key in wanted:
        if key not in known:
            nearest = [known[other].name for other in nearest_names(key, known)]
            hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
            raise NotFoundError(f"The library has no scenario {wanted[key]!r}.{hint}", nearest)
    return [known[key] for key in wanted or known]


def source_of(script: Script) -> str:
    """Return what stands for a file: each script is read whole, and apart from the others."""
    return f"{LIBRARY}:{script.name}"


def sequences_of(script: Script) -> list[Sequence]:
    """Return a script's sequences, labelled with the names of its events."""
    names = {key: _as_label(label) for key, label in script.events.items()}
    alternatives = tuple(tuple(names[key] for key in keys) for keys in script.alternatives)
    return [
        Sequence(
            scenario=script.name,
            key=f"{LIBRARY}-{number}",
            steps=tuple(step.text for step in steps),
            source=source_of(script),
            origin=LIBRARY,
            labels=Labels(tuple(tuple(names[k] for k in s.events) for s in steps), alternatives),
        )
        for number, steps in enumerate(script.sequences, 1)
    ]


def _as_label(name: str) -> str:
    """Return a name with a lower-case first letter, as induced labels have, but for an acronym."""
    return name if name[1:2].isupper() else name[0].lower() + name[1:]
