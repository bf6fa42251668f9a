"""This module finds a table's header, and what each of its columns holds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from kb.errors import InputError
from kb.loaders.event_order import READINGS, are_transitions, fits, number
from kb.loaders.source import MAX_ROWS_ABOVE_HEADER, ReadOptions
from kb.loaders.step_text import DOUBTFUL_SEPARATORS, JSON_CELL, SEPARATORS, list_separators

# Each role has its usual headers, surest first. Two headers from one line are ambiguous.
_STEP_LISTS = (
    "steps teststeps stepstoreproduce instructions directions procedure activities events actions"
)
_ANY_TEXT = "text description stepdescription instruction eventtype"  # This may be a prompt.
STEP_HEADERS = (
    "conceptname",
    "activity activityname step teststep stepname steptext event eventname action task taskname"
    " stepaction stepsstep",
    _STEP_LISTS,
    _ANY_TEXT,
)
_CASE = (
    "case caseid caseconceptname trace traceid sequenceid assignmentid responseid",
    "annotationid session sessionid instance instanceid caseno casenumber testcaseid testid",
    "worker workerid participant participantid respondent respondentid user userid",
    "id key sequence",
)
_SCENARIO = ("scenario scenarioname",)
_MAYBE_LABELS = "label labels event events"
_ONCE_IN_A_CASE = 0.75
_SCENARIO_OF_ROW = ("activity task topic",)
_ANY_NUMBER = "order seq sequence sequencenumber rank index number no nr"  # Of steps, or of rows.
NUMBER_HEADERS = (
    "slot position pos stepnumber stepno stepnr stepnum stepindex steporder step",
    _ANY_NUMBER,
)
_DATE = ("date startdate eventdate",)
TIME_HEADERS = (
    *"timetimestamp timestamp starttimestamp starttime start datetime eventtime time".split(),
    *"completetimestamp completetime complete endtimestamp endtime end".split(),
)
TRANSITION_HEADERS = ("lifecycletransition", "lifecycle lifecycleid lifecyclestate")
_NUMBERED_STEP = re.compile(r"(.*(?:step|event|action|activity))(\d{1,4})(text)?")
_OUTLINE_NUMBER = re.compile(r"[\d.]+[a-zA-Z]?[.)]?")
_REMARK = re.compile(r"(?<=\d)(?: ?[(:\[]|\. | [-\u2013] )")
_COPY_SUFFIX = re.compile(r"\.\d{1,2}$")  # pandas and R rename a repeated header so.
_IMPORT_ID = re.compile(r"""\{\s*["']ImportId["']""")
_YES = ("true", "True", "TRUE", "yes", "Yes", "1", "x")
_NO = ("false", "False", "FALSE", "no", "No", "0")
_MOST_QUESTION_ROWS = 3

Row = tuple[int, list[str]]  # The number is the row's place in the file.


class NoHeaderError(InputError):
    """No row names a column of steps."""


@dataclass(frozen=True)
class Layout:
    """A layout gives each role's column by its index. A wide table has a row for each sequence."""

    row: int
    question_rows: list[int]  # Survey tools put these below the header.
    headers: list[str]
    step_sets: list[list[int]]  # A form has one set of step columns for each of its sections.
    wide: bool
    separators: list[str] | None  # They are given where one cell holds all the steps.
    case: int | None
    scenario: int | None
    order: list[int]
    label: int | None
    transition: int | None
    stages: dict[str, str]  # It translates the values of the transition column.
    repeats: dict[int, int]  # A column with a repeated header stands in for the first.

    @property
    def steps(self) -> list[int]:
        return [column for columns in self.step_sets for column in columns]

    @property
    def width(self) -> int:
        """Returns how many columns there are, up to the last that has a header."""
        return max(at for at, header in enumerate(self.headers, 1) if header)

    @property
    def used(self) -> list[int]:
        roles = [*self.steps, self.case, self.scenario, *self.order, self.transition, *self.repeats]
        return [column for column in [*roles, self.label] if column is not None]

    @property
    def unused(self) -> list[int]:
        used = self.used
        return [at for at, header in enumerate(self.headers) if header and at not in used]

    @property
    def has_unsure_numbers(self) -> bool:
        """Tells whether a column such as "No." stands beside times, and may count other things."""
        return len(self.order) > 1 and self._is(self.order[0], _ANY_NUMBER)

    @property
    def has_unsure_steps(self) -> bool:
        """Tells whether the steps come from a column such as "Description"."""
        return self._is(self.steps[0], _ANY_TEXT)

    @property
    def has_unsure_transition(self) -> bool:
        """Tells whether the lifecycle's column was recognised by its values alone."""
        return self.transition is not None and not self._is(self.transition, *TRANSITION_HEADERS)

    def listing(self) -> str:
        return _listing(self.headers)

    def _is(self, column: int, *tiers: str) -> bool:
        return plain_header(self.headers[column]) in _words(*tiers)


def header_score(cells: list[str], options: ReadOptions) -> int:
    """Returns how many cells are known headers, or 0 if none of them names the steps."""
    chosen = plain_header(options.get("step_column") or "")
    # Unasked, "Step 1: wait" is more likely a step than a header.
    names = _names(cells, chosen) if chosen else [_without_prefix(cell) for cell in cells]
    steps = len(_numbered(names, chosen)) or sum(
        name in ([chosen] if chosen else _words(*STEP_HEADERS)) for name in set(names)
    )
    others = _words(*_CASE, *_SCENARIO, *NUMBER_HEADERS, *_DATE, *TIME_HEADERS)
    return steps and steps + len(others.intersection(names)) + (sum(map(bool, names)) > 1)


def find_layout(top: list[Row], options: ReadOptions) -> Layout:
    """Returns the layout that a table's first filled rows show."""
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
    return _Columns(top[at], top[at + 1 :], options).layout()


def plain_header(header: str) -> str:
    """Returns a header without case, spaces and punctuation. A long cell is cut short."""
    folded = unicodedata.normalize("NFKC", header[:200]).casefold()
    return "".join(filter(str.isalnum, folded))


class _Columns:
    """This class gives each column at most one role, starting with those that the user named."""

    def __init__(self, header: Row, below: list[Row], options: ReadOptions) -> None:
        self.row, self.headers = header
        self.options = options
        self.names = _names(self.headers, plain_header(options.get("step_column") or ""))
        self.free = set(range(len(self.headers)))
        self.keys: list[int] = []  # These columns tell cases apart: the id, and the scenario.
        self.repeats: dict[int, int] = {}
        padding = [""] * len(self.headers)
        self.sample = [(at, cells + padding) for at, cells in below if cells != self.headers]

    def layout(self) -> Layout:
        chosen = self.options.get("step_column")
        case = self._named(self.options.get("case_column"), "--case-column")
        scenario = self._named(self.options.get("scenario_column"), "--scenario-column")
        order = self._named(self.options.get("order_column"), "--order-column")
        label = self._named(self.options.get("label_column"), "--label-column")
        numbered = self._numbered_sets(plain_header(chosen or ""))
        steps = [] if numbered else self._named(chosen, "--step-column")
        case = case or self._usual(_CASE, "--case-column")
        scenario = scenario or self._usual(_SCENARIO, "--scenario-column")
        self.keys = case + scenario if case else []
        questions = self._take_question_rows(numbered[0] if numbered else [], case + scenario)
        separators = None
        if not (numbered or label):
            label = self._labels(steps)
        if not numbered:
            steps = steps or self._steps()
            separators = self._separators(steps[0])
        wide = bool(numbered) or separators is not None
        if wide and self.options.get("label_column"):
            raise InputError("--label-column needs a table with one row for each step.")
        if wide:
            scenario = scenario or self._usual(_SCENARIO_OF_ROW, "--scenario-column")
        if not numbered and not self._answers():  # A crowd task's title is its prompt.
            titled = self.free if wide else self._group_heads(steps[0])
            scenario = scenario or self._usual(("title",), "--scenario-column", titled)
        if wide or self.options.get("file_order"):
            order = []
        elif not order:
            if not self.options.get("date_format"):
                order = self._usual(NUMBER_HEADERS, "--order-column", self._numeric())
            order += self._usual(_DATE, "--order-column")
            order += self._usual(TIME_HEADERS, "--order-column", self.free - self._worded())
        transition, stages = ([], {}) if wide else self._lifecycle(steps[0])
        return Layout(
            row=self.row,
            question_rows=questions,
            headers=self.headers,
            step_sets=numbered or [steps],
            wide=wide,
            separators=separators,
            case=next(iter(case), None),
            scenario=next(iter(scenario), None),
            order=order,
            label=None if wide or self.options.get("ignore_labels") else next(iter(label), None),
            transition=next(iter(transition), None),
            stages=stages,
            repeats=self.repeats,
        )

    def _cells(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self.sample if cells[column]]

    def _numeric(self) -> set[int]:
        """Returns the columns that are mostly numbers. A stray cell is reported with its row."""
        return {
            at for at in self.free if sum(1 if fits(number, c) else -1 for c in self._cells(at)) > 0
        }

    def _worded(self) -> set[int]:
        """Returns the columns of single words, such as a "Complete" that holds yes or no."""
        return {at for at in self.free if "".join(self._cells(at)).isalpha()}

    def _answers(self) -> set[int]:
        """Returns the columns that workers filled in, if this is an export of Mechanical Turk."""
        return {at for at, header in enumerate(self.headers) if header.startswith("Answer.")}

    def _take_question_rows(self, steps: list[int], keys: list[int]) -> list[int]:
        """Removes from the sample the rows that restate the header, and returns their numbers."""
        first = self.sample[:_MOST_QUESTION_ROWS]
        marked = [n for n, (_, cells) in enumerate(first, 1) if any(map(_IMPORT_ID.match, cells))]
        count = marked[-1] if marked else int(bool(first) and self._asks(steps, keys))
        questions, self.sample = self.sample[:count], self.sample[count:]
        return [at for at, _ in questions]

    def _asks(self, steps: list[int], keys: list[int]) -> bool:
        """Tells whether the first row holds a survey's questions, whatever their language."""
        first, *rest = (cells for _, cells in self.sample)
        if any(plain_header(first[at]) == self.names[at] != "" for at in keys):
            return True
        if any(first[at][:2] != "R_" and {row[at][:2] for row in rest} == {"R_"} for at in keys):
            return True  # Qualtrics starts each response's id so.
        texts = [first[at] for at in steps]
        if len(texts) > 1 and all(text.endswith(("?", "\uff1f", "\u061f")) for text in texts):
            return True
        if len(texts) > 1 and len(set(texts)) == 1 and not any(first[at] for at in keys):
            return bool(texts[0])
        # It has words wherever the other rows have dates or numbers. One number proves little.
        below = {at: cells for at in self.free if (cells := [row[at] for row in rest if row[at]])}
        typed = [at for at, cells in below.items() if are_numbers_or_times(cells)]
        dated = any(not fits(number, below[at][0]) for at in typed)
        return (len(typed) > 1 or (dated and len(steps) > 1)) and all(
            any(map(str.isalpha, first[at])) and not are_numbers_or_times([first[at]])
            for at in typed
        )

    def _steps(self) -> list[int]:
        answers = self._answers() & self.free
        among = (answers or self.free) - self._numeric()
        among -= {at for at in among if self.names[at] == "step" and self._is_outline(at)}
        named = {at for at in among if self._matches(at, _STEP_LISTS)} or answers & among
        if lists := [at for at in named if self._separators(at) is not None]:
            return self._taken(lists, "--step-column")
        usual = {at for at in among if self._matches(at, *STEP_HEADERS)}
        usual = usual - {at for at in usual if are_transitions(self._cells(at))} or usual
        if all(self._is_one_to_a_case(at) for at in usual):  # So they hold prompts or titles.
            lists = [at for at in among if self._holds_marked_lists(at)]
            if lists:
                return self._taken([at for at in lists if at in usual] or lists, "--step-column")
        found = self._usual(STEP_HEADERS, "--step-column", usual)
        found = found or self._usual(("conceptname activity",), "--step-column")  # It holds codes.
        if not found:
            raise InputError(
                f"no usual column holds the steps' texts. {_listing(self.headers)} "
                "Name it with --step-column."
            )
        return found

    def _labels(self, steps: list[int]) -> list[int]:
        """Returns the column of event labels. "Label" and "Event" may hold much else."""
        if found := self._usual(("eventlabel eventlabels",), "--label-column"):
            return found
        texts = self.free - self._numeric()
        for column in sorted(at for at in self.free if self._matches(at, _MAYBE_LABELS)):
            # Beside "Text", a column named "Event" holds the steps itself.
            tiers = STEP_HEADERS[:2] if self._matches(column, *STEP_HEADERS) else STEP_HEADERS
            beside = steps or [at for at in texts - {column} if self._matches(at, *tiers)]
            if any(self._groups_steps(column, step) for step in beside):
                return self._taken([column], "--label-column")
        return []

    def _groups_steps(self, column: int, step: int) -> bool:
        """Tells whether a column gives several wordings one value, which a case has about once."""
        rows = [cells for _, cells in self.sample if cells[column] and cells[step]]
        in_cases = {(*(cells[at] for at in self.keys), cells[column]) for cells in rows}
        labels, wordings = ({cells[at] for cells in rows} for at in (column, step))
        return 1 < len(labels) < len(wordings) and len(in_cases) >= _ONCE_IN_A_CASE * len(rows)

    def _is_outline(self, column: int) -> bool:
        """Tells whether the column numbers the steps as 1a, 1b or 2.1."""
        cells = self._cells(column)
        return bool(cells) and all(map(_OUTLINE_NUMBER.fullmatch, cells))

    def _holds_marked_lists(self, column: int) -> bool:
        """Tells whether cells are plainly lists of phrases, as opposed to tags."""
        cells = [cell for cell in self._cells(column) if cell not in ("[]", "{}")]
        has_phrases = any(re.search(r"[^\W\d] [^\W\d]", cell) for cell in cells)
        return has_phrases and list_separators(cells, "|") is not None

    def _is_one_to_a_case(self, column: int) -> bool:
        if not self.keys:
            return not any(self._matches(at, *NUMBER_HEADERS) for at in self.free - {column})
        pairs = {(tuple(cells[at] for at in self.keys), cells[column]) for _, cells in self.sample}
        return len(pairs) == len({keys for keys, _ in pairs if keys[0]})

    def _group_heads(self, step: int) -> set[int]:
        """Returns the columns that are filled like the id, if only a group's first row has it."""
        ids = len(self._cells(self.keys[0])) if self.keys else 0
        columns = range(len(self.headers) if 0 < ids < len(self._cells(step)) else 0)
        return {at for at in columns if len(self._cells(at)) == ids}

    def _separators(self, column: int) -> list[str] | None:
        """Returns the separators within the column's cells, or None if each cell is one step."""
        if given := self.options.get("step_separator"):
            return [given]
        cells = self._cells(column)
        if cells and sum(bool(JSON_CELL.fullmatch(cell)) for cell in cells) >= len(cells) / 2:
            return []  # Label Studio writes an answer of one step as plain text.
        if self._group_heads(column):
            return None
        is_alone = self._is_one_to_a_case(column) and len(self.headers) > 1
        if self._matches(column, _STEP_LISTS) or column in self._answers():
            return list_separators(cells, SEPARATORS + (DOUBTFUL_SEPARATORS if is_alone else ()))
        if is_alone:
            return list_separators(cells, SEPARATORS)
        return None if self.keys else list_separators(cells, ())

    def _lifecycle(self, step: int) -> tuple[list[int], dict[str, str]]:
        """Returns the column of transitions, and what its values mean if they are not XES's."""
        if found := self._usual(TRANSITION_HEADERS, "other headers"):
            return found, {}
        if found := [at for at in sorted(self.free) if are_transitions(self._cells(at))]:
            return [max(found, key=lambda at: len(set(self._cells(at))))], {}
        if found := self._usual(("skipped isskipped",), "other headers"):
            return found, dict.fromkeys(_YES, "skip") | dict.fromkeys(_NO, "complete")
        for column in sorted(self.free):  # In any language, each activity has two stages in turn.
            stages: dict[tuple[str, ...], list[str]] = {}
            for _, cells in self.sample:
                stages.setdefault(tuple(cells[at] for at in [*self.keys, step]), []).append(
                    cells[column]
                )
            pairs = Counter(tuple(seen) for seen in stages.values() if len(seen) == 2)
            if len(pairs) == 1 and len(set(self._cells(column))) == 2:
                [((start, end), count)] = pairs.items()
                if start != end and count >= max(2, 0.8 * len(stages)) and start.isalpha():
                    return [column], {start: "start", end: "complete"}
        return [], {}

    def _numbered_sets(self, chosen: str) -> list[list[int]]:
        numbered = _numbered(self.names, chosen)
        if (
            len(numbered) < 2
            and not chosen
            and any(self._matches(at, *STEP_HEADERS) for at in self.free)
        ):
            return []
        if any(prefix != numbered[0][0] for prefix, _, _ in numbered):
            raise InputError(
                f"there are several sets of step columns. {_listing(self.headers)} Give "
                f"--step-column what the right ones start with, as in {numbered[-1][0]}."
            )
        sections: list[dict[int, int]] = []
        for _, slot, at in numbered:
            if not sections or slot in sections[-1]:
                sections.append({})
            sections[-1][slot] = at
            self.free.discard(at)
        return [[section[slot] for slot in sorted(section)] for section in sections]

    def _named(self, header: str | None, option: str) -> list[int]:
        if not header:
            return []
        found = [at for at in self.free if self.headers[at] == header]
        found = found or [at for at in self.free if self.names[at] == plain_header(header)]
        if not found:
            raise InputError(f"{option}: there is no column {header!r}. {_listing(self.headers)}")
        return self._taken(found, option)

    def _matches(self, column: int, *tiers: str) -> bool:
        return re.sub("^(input|answer)", "", self.names[column]) in _words(*tiers)

    def _usual(self, tiers: Iterable[str], option: str, among: set[int] | None = None) -> list[int]:
        free = self.free if among is None else self.free & among
        for tier in tiers:
            if found := [at for at in free if self._matches(at, tier)]:
                return self._taken(found, option)
        return []

    def _taken(self, found: list[int], option: str) -> list[int]:
        first, *others = sorted(found)
        if any(self.names[at] != self.names[first] for at in others):
            rivals = " and ".join(repr(self.headers[at]) for at in sorted(found)[:5])
            raise InputError(f"the columns {rivals} could serve alike. Choose with {option}.")
        self.repeats |= dict.fromkeys(others, first)
        self.free -= set(found)
        return [first]


def are_numbers_or_times(cells: list[str]) -> bool:
    return any(all(fits(reading, cell) for cell in cells) for reading in READINGS.values())


def _without_prefix(header: str) -> str:
    return plain_header(header.removeprefix("Answer."))


def _names(headers: list[str], chosen: str) -> list[str]:
    """Returns plain headers. "Step 3 (optional)" is step 3, unless another column is just that."""
    stems = [_COPY_SUFFIX.sub("", header) for header in headers]
    headers = [stem if stem in headers else h for h, stem in zip(headers, stems, strict=True)]
    names = [plain_header(header) for header in headers]
    if chosen and chosen in names:
        return names
    heads = [plain_header(_REMARK.split(header, maxsplit=1)[0]) for header in headers]
    taken = set(names)
    for _, _, at in _numbered(heads, chosen):
        if heads[at] not in taken:
            names[at] = heads[at]
    return names


def _numbered(names: list[str], chosen: str) -> list[tuple[str, int, int]]:
    """Returns the prefix, number and index of each column such as "Answer.step10"."""
    if chosen and chosen in names:
        return []
    pattern = re.compile(rf"({re.escape(chosen)})(\d{{1,4}})") if chosen else _NUMBERED_STEP
    matches = ((pattern.fullmatch(name), at) for at, name in enumerate(names))
    return [(match[1], int(match[2]), at) for match, at in matches if match]


def _words(*tiers: str) -> set[str]:
    return set(" ".join(tiers).split())


def _listing(headers: list[str]) -> str:
    return f"The headers are: {', '.join(repr(h[:40]) for h in headers[:60] if h) or 'none'}."
