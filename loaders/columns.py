"""Finding a table's header, and what its columns hold."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass

from kb.errors import InputError
from kb.loaders.event_order import fits, number
from kb.loaders.source import MAX_ROWS_ABOVE_HEADER, ReadOptions

# Each role's usual headers, surest first. Two headers from one line are ambiguous.
_STEP = (
    "conceptname",
    "activity activityname step stepname steptext event eventname action task taskname",
    "text description stepdescription instruction eventtype",
)
_CASE = (
    "case caseid caseconceptname trace traceid sequenceid assignmentid responseid",
    "session sessionid instance instanceid caseno casenumber",
    "worker workerid participant participantid respondent respondentid user userid",
    "id key sequence",
)
_SCENARIO = ("scenario scenarioname",)
_SCENARIO_OF_ROW = (*_SCENARIO, "activity task topic")
_ANY_NUMBER = "order seq sequence sequencenumber rank index number no nr"  # of steps, or of rows
_NUMBER = (
    "slot position pos stepnumber stepno stepnr stepnum stepindex steporder step",
    _ANY_NUMBER,
)
_DATE = ("date startdate eventdate",)
_TIME = (
    *"timetimestamp timestamp starttimestamp starttime start datetime eventtime time".split(),
    *"completetimestamp completetime endtimestamp endtime end".split(),
)
_TRANSITION = ("lifecycletransition lifecycle",)
_NUMBERED_STEP = re.compile(r"(.*(?:step|event|action|activity))(\d{1,4})(text)?")
_OUTLINE_NUMBER = re.compile(r"[\d.]+[a-zA-Z]?[.)]?")
_REMARK = re.compile(r"(?<=\d)(?: ?[(:\[]|\. | [-\u2013] )")

Row = tuple[int, list[str]]  # with its number in the file


class NoHeaderError(InputError):
    """No row names a column of steps."""


@dataclass(frozen=True)
class Layout:
    """Columns by their index. A table with one row for each sequence is wide."""

    row: int
    headers: list[str]
    steps: list[int]
    wide: bool
    case: int | None
    scenario: int | None
    order: list[int]
    transition: int | None

    @property
    def unused(self) -> list[int]:
        used = {*self.steps, self.case, self.scenario, *self.order, self.transition}
        return [at for at, header in enumerate(self.headers) if header and at not in used]

    @property
    def has_unsure_numbers(self) -> bool:
        """Beside times, a column such as "No." or "order" may count something else."""
        return len(self.order) > 1 and _plain(self.headers[self.order[0]]) in _words(_ANY_NUMBER)

    def is_subheader(self, cells: list[str]) -> bool:
        """Survey tools such as Qualtrics put the questions and their ids below the header."""
        if not self.wide or cells[self.steps[0]].startswith('{"ImportId":'):
            return self.wide
        return self.case is not None and _plain(cells[self.case]) == _plain(self.headers[self.case])

    def listing(self) -> str:
        return _listing(self.headers)


def header_score(cells: list[str], options: ReadOptions) -> int:
    """How many cells are known headers. None counts without a column of steps."""
    chosen = _plain(options.get("step_column") or "")
    # Unasked, "Step 1: wait" is more likely a step than a header.
    names = _names(cells, chosen) if chosen else [_plain(cell) for cell in cells]
    steps = len(_numbered(names, chosen)) or sum(
        name in ([chosen] if chosen else _words(*_STEP)) for name in set(names)
    )
    others = _words(*_CASE, *_SCENARIO, *_NUMBER, *_DATE, *_TIME)
    return steps and steps + len(others.intersection(names)) + (sum(map(bool, names)) > 1)


def find_layout(top: list[Row], options: ReadOptions) -> Layout:
    """From the first rows that aren't empty."""
    scores = [header_score(cells, options) for _, cells in top[: MAX_ROWS_ABOVE_HEADER + 1]]
    if not any(scores):
        widest = max((cells for _, cells in top), key=lambda c: sum(map(bool, c)), default=[])
        chosen = options.get("step_column")
        problem = f"there is no column {chosen!r}" if chosen else "no header names the steps"
        raise NoHeaderError(
            f"{problem}. {_listing(widest)} Name the columns with --step-column, "
            "--case-column and --order-column."
        )
    at = scores.index(max(scores))
    return _Columns(top[at][1], [cells for _, cells in top[at + 1 :]], options).layout(top[at][0])


class _Columns:
    """Gives each column at most one role, those that the user named first."""

    def __init__(self, headers: list[str], sample: list[list[str]], options: ReadOptions) -> None:
        self.headers, self.options = headers, options
        self.names = _names(headers, _plain(options.get("step_column") or ""))
        self.free = set(range(len(headers)))
        self.sample = [cells for cells in sample if cells != headers]

    def layout(self, row: int) -> Layout:
        chosen = self.options.get("step_column")
        case = self._named(self.options.get("case_column"), "--case-column")
        scenario = self._named(self.options.get("scenario_column"), "--scenario-column")
        order = self._named(self.options.get("order_column"), "--order-column")
        wide = self._wide(_plain(chosen or ""))
        steps = wide or self._named(chosen, "--step-column") or self._steps()
        case = case or self._usual(_CASE, "--case-column")
        usual = _SCENARIO_OF_ROW if wide else _SCENARIO
        scenario = scenario or self._usual(usual, "--scenario-column")
        if wide or self.options.get("file_order"):
            order = []
        elif not order:
            if not self.options.get("date_format"):
                order = self._usual(_NUMBER, "--order-column", self._numeric())
            order += self._usual(_DATE, "--order-column") + self._usual(_TIME, "--order-column")
        transition = self._usual(_TRANSITION, "other headers")
        first = [next(iter(found), None) for found in (case, scenario, transition)]
        return Layout(row, self.headers, steps, bool(wide), first[0], first[1], order, first[2])

    def _numeric(self) -> set[int]:
        """Columns that are mostly numbers. A stray cell is reported later, with its row."""
        votes = defaultdict[int, int](int)
        for cells in self.sample:
            for at, cell in enumerate(cells):
                if cell:
                    votes[at] += 1 if fits(number, cell) else -1
        return {at for at, vote in votes.items() if vote > 0}

    def _is_outline(self, column: int) -> bool:
        """Whether it numbers the steps as 1a, 1b, 2.1."""
        cells = [row[column] for row in self.sample if row[column:] and row[column]]
        return bool(cells) and all(map(_OUTLINE_NUMBER.fullmatch, cells))

    def _steps(self) -> list[int]:
        outline = {
            at for at, name in enumerate(self.names) if name == "step" and self._is_outline(at)
        }
        found = self._usual(_STEP, "--step-column", self.free - self._numeric() - outline)
        found = found or self._usual(("conceptname activity",), "--step-column")  # coded
        if not found:
            raise InputError(
                f"no usual column holds the steps' texts. {_listing(self.headers)} "
                "Name it with --step-column."
            )
        return found

    def _wide(self, chosen: str) -> list[int]:
        numbered = _numbered(self.names, chosen)
        if len(numbered) < 2 and _words(*_STEP).intersection(self.names) and not chosen:
            return []
        if len({(prefix, n) for prefix, n, _ in numbered}) != len(numbered) or any(
            prefix != numbered[0][0] for prefix, _, _ in numbered
        ):
            raise InputError(
                f"there are several sets of step columns. {_listing(self.headers)} Give "
                "--step-column what the right ones start with, as in Answer.step."
            )
        columns = [at for _, _, at in sorted(numbered)]
        self.free -= set(columns)
        return columns

    def _named(self, header: str | None, option: str) -> list[int]:
        if not header:
            return []
        found = [at for at in self.free if self.headers[at] == header]
        found = found or [at for at in self.free if self.names[at] == _plain(header)]
        if not found:
            raise InputError(f"{option}: there is no column {header!r}. {_listing(self.headers)}")
        return self._taken(found, option)

    def _usual(
        self, tiers: tuple[str, ...], option: str, among: set[int] | None = None
    ) -> list[int]:
        free = self.free if among is None else self.free & among
        for tier in tiers:
            names = _words(tier)
            if found := [at for at in free if self.names[at].removeprefix("input") in names]:
                return self._taken(found, option)
        return []

    def _taken(self, found: list[int], option: str) -> list[int]:
        if len(found) > 1:
            rivals = " and ".join(repr(self.headers[at]) for at in sorted(found)[:5])
            raise InputError(f"the columns {rivals} could serve alike. Choose with {option}.")
        self.free -= set(found)
        return found


def _names(headers: list[str], chosen: str) -> list[str]:
    """Plain headers. "Step 3 (optional)" is step 3, unless another column is just that."""
    names = [_plain(header) for header in headers]
    if chosen and chosen in names:
        return names
    heads = [_plain(_REMARK.split(header, maxsplit=1)[0]) for header in headers]
    taken = set(names)
    for _, _, at in _numbered(heads, chosen):
        if heads[at] not in taken:
            names[at] = heads[at]
    return names


def _numbered(names: list[str], chosen: str) -> list[tuple[str, int, int]]:
    """The prefix, number and index of columns such as "Answer.step10"."""
    if chosen and chosen in names:
        return []
    pattern = re.compile(rf"({re.escape(chosen)})(\d{{1,4}})") if chosen else _NUMBERED_STEP
    matches = ((pattern.fullmatch(name), at) for at, name in enumerate(names))
    return [(match[1], int(match[2]), at) for match, at in matches if match]


def _plain(header: str) -> str:
    """Case, spaces and punctuation don't matter. A long cell is no header."""
    folded = unicodedata.normalize("NFKC", header[:200]).casefold()
    return "".join(filter(str.isalnum, folded))


def _words(*tiers: str) -> set[str]:
    return set(" ".join(tiers).split())


def _listing(headers: list[str]) -> str:
    return f"The headers are: {', '.join(repr(h[:40]) for h in headers[:60] if h) or 'none'}."
