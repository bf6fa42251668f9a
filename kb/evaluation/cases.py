"""What a system is tried on: a scenario's sequences, and the gold sets and graphs read for them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Self
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring
from pydantic import BaseModel, ConfigDict, ValidationError

from kb.errors import InputError
from kb.evaluation.metrics import END, START, Labels, with_ends
from kb.loaders import Loaded
from kb.loaders.json_values import refusal
from kb.loaders.loaded import Record, StepLabels
from kb.loaders.source import check_size, errors_of, scenario_of, visible_in
from kb.sequences import Sequence, content_id, name_key
from kb.settings import DEFAULT_ENCODER

FOLDS = 5

Steps = tuple[str, ...]
Edges = frozenset[tuple[str, str]]


@dataclass(frozen=True)
class Case:
    """A case is a scenario's sequences, with whatever gold exists for them."""

    name: str
    sequences: dict[str, Steps]  # by key
    labels: dict[str, Labels] = field(default_factory=dict)  # for some of the keys
    graph: Edges | None = None
    encoder: str = DEFAULT_ENCODER

    def only(self, keys: Iterable[str]) -> Self:
        """Return the case with just the sequences that have these keys."""
        sequences = {key: self.sequences[key] for key in keys}
        labels = {key: self.labels[key] for key in sequences if key in self.labels}
        return replace(self, sequences=sequences, labels=labels)

    def with_gold(self, gold: "Case") -> Self:
        """Return the case with this gold.

        Labelled sequences come first, and stand in for the others with their keys.
        """
        rest = {key: steps for key, steps in self.sequences.items() if key not in gold.sequences}
        labels = gold.labels or self.labels
        return replace(self, sequences=gold.sequences | rest, labels=labels, graph=gold.graph)

    def split(self, fold: int) -> tuple[Self, Self]:
        """Return what to learn from and what is held out.

        Fold 0 holds out the 5th, 10th, … sequence. Exact repeats go first, or a held-out sequence
        could be learnt from.
        """
        firsts: dict[Steps, str] = {}
        for key, steps in self.sequences.items():
            firsts.setdefault(steps, key)
        fold_of = {key: number % FOLDS for number, key in enumerate(firsts.values(), 1)}
        return (
            self.only(key for key in fold_of if fold_of[key] != fold),
            self.only(key for key in fold_of if fold_of[key] == fold),
        )


def cases_of(sequences: Iterable[Sequence]) -> dict[str, Case]:
    """Return a case for each scenario of these sequences, by `name_key`."""
    groups = defaultdict(list)
    for sequence in sequences:
        groups[name_key(sequence.scenario)].append(sequence)
    return {key: case_of(group[0].scenario, group) for key, group in groups.items()}


def case_of(name: str, sequences: list[Sequence]) -> Case:
    """Return a case with the sequences' own labels as its gold.

    Labels bind within one source, so they are those of the source that has the most. A sequence
    with a step that is left open is no gold, since that step would count as one of no event.
    """
    sources = Counter(sequence.source for sequence in sequences if _is_gold(sequence))
    source = max(sources, key=sources.__getitem__, default=None)
    case = Case(name, {})
    for each in sequences:
        # Where two use one key for different steps, the later gets another.
        is_free = case.sequences.get(each.key, each.steps) == each.steps
        key = each.key if is_free else content_id(each.key, each.steps)
        case.sequences[key] = each.steps
        if _is_gold(each) and each.source == source:
            case.labels[key] = _gold(each)
    return case


def _is_gold(sequence: Sequence) -> bool:
    return sequence.labels is not None and None not in sequence.labels.steps


def _gold(sequence: Sequence) -> Labels:
    """Return the first label of each step."""
    told = sequence.labels.steps if sequence.labels else [None] * len(sequence.steps)
    return tuple(labels[0] if labels else None for labels in told)


_CATCH_ALLS = {"relnscrev", "unrelev"}  # DeScript's labels for steps that are in no set


class _Document(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    scenario: str | None = None


class _LabelledSequence(_Document):
    id: str | None = None
    steps: list[str]
    events: list[str | list[str] | None]


class _Graph(_Document):
    steps: dict[str, str]
    edges: list[tuple[str, str]]


class _Item(BaseModel):
    source: str
    script: str
    slot: int
    original: str


def read_gold(paths: Iterable[str | PathLike[str]]) -> dict[str, Case]:
    """Return the gold in these files, by `name_key`.

    What several files say of one scenario is merged, sets by their label.
    """
    cases: dict[str, Case] = {}
    for file in (file for path in paths for file in _files(Path(path))):
        with errors_of(file):
            for found in _read(file):
                key = name_key(found.name)
                cases[key] = _merged(cases[key], found) if key in cases else found
    return cases


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if files := [file for file in visible_in(path) if file.suffix.lower() in _FORMATS]:
        return files
    raise InputError(f"{path} holds no gold file. Known endings: {', '.join(_FORMATS)}.")


def _read(file: Path) -> list[Case]:
    check_size(file.stat().st_size)
    if (read := _FORMATS.get(file.suffix.lower())) is None:
        raise InputError(f"the format is unknown. Known endings: {', '.join(_FORMATS)}.")
    if cases := list(read(file.read_bytes(), scenario_of(file))):
        return cases
    raise InputError("the file holds no gold.")


def _merged(known: Case, new: Case) -> Case:
    for key in known.labels.keys() & new.labels.keys():
        if (known.sequences[key], known.labels[key]) != (new.sequences[key], new.labels[key]):
            raise InputError(f"the sequence {key!r} of {new.name!r} is labelled twice.")
    if known.graph and new.graph and known.graph != new.graph:
        raise InputError(f"{new.name!r} has two gold graphs.")
    known.sequences.update(new.sequences)
    known.labels.update(new.labels)
    return replace(known, graph=known.graph or new.graph)


def xml_root(data: bytes) -> Element:
    """Return the root element of an XML file that has no entities of its own."""
    try:
        return fromstring(data)
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"not plain, well-formed XML: {error}.") from error


def _descript_sets(data: bytes, name: str) -> Iterator[Case]:
    slots = defaultdict(list)
    for label in xml_root(data):
        if label.tag != "label" or not (event := label.get("event")):
            raise InputError(f'expected <label event="…"> elements, but found <{label.tag}>.')
        for element in label:
            try:
                item = _Item.model_validate(element.attrib)
            except ValidationError as error:
                raise refusal(f"an item of {event!r}", error) from error
            gold = None if event.lower() in _CATCH_ALLS else event
            slots[f"{item.source}:{item.script}"].append((item.slot, item.original, gold))
    for key in sorted(slots, key=lambda key: (len(key), key)):
        _, steps, events = zip(*sorted(slots[key], key=lambda step: step[0]), strict=True)
        yield from _labelled(Record(f"script {key}", list(steps), key=key), events, name)


def _labelled_lines(data: bytes, name: str) -> Iterator[Case]:
    for number, text in enumerate(data.splitlines(), 1):
        if text.strip():
            try:
                line = _LabelledSequence.model_validate_json(text)
            except ValidationError as error:
                raise refusal(f"line {number}", error) from error
            if len(line.steps) != len(line.events):
                raise InputError(
                    f'line {number}: "events" needs one label, or null, for each step.'
                )
            record = Record(f"line {number}", line.steps, line.scenario, line.id)
            yield from _labelled(record, line.events, name)


def _labelled(record: Record, events: Iterable[StepLabels], name: str) -> Iterator[Case]:
    """Yield a labelled sequence, checked and keyed as `ingest` would, which drops blank steps."""
    for each in Loaded().extend([replace(record, labels=list(events))], "", None, name):
        yield Case(each.scenario, {each.key: each.steps}, {each.key: _gold(each)})


def _graph(data: bytes, name: str) -> Iterator[Case]:
    try:
        graph = _Graph.model_validate_json(data)
    except ValidationError as error:
        raise refusal("not a gold graph", error) from error
    if unknown := {end for edge in graph.edges for end in edge} - graph.steps.keys():
        raise InputError(f'an edge names {min(unknown)!r}, which is not in "steps".')
    edges = [(graph.steps[source], graph.steps[target]) for source, target in graph.edges]
    if not {START, END} & set(graph.steps.values()):
        edges = with_ends(graph.steps.values(), edges)
    if edges:
        yield Case(graph.scenario or name, {}, graph=frozenset(edges))


_FORMATS: dict[str, Callable[[bytes, str], Iterator[Case]]] = {
    ".xml": _descript_sets,
    ".jsonl": _labelled_lines,
    ".json": _graph,
}
