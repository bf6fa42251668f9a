"""Sequences in a document: headings name scenarios; lists and blocks of lines are sequences."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from kb.loaders.blocks import Block, Heading, Item, Other, Paragraph, blocks, is_prose, refuse_prose
from kb.loaders.loaded import Record
from kb.loaders.source import MAX_DOCUMENT_BYTES, Source
from kb.loaders.step_text import is_label

_METHOD = re.compile(r"\W*(steps|instructions|directions|method|procedure|preparation)", re.I)
_VERSION = re.compile(
    r"\W*((sequence|version|variant|person|writer|worker|participant|example|list) #?(\d+|[a-z])"
    r"|\d*)",
    re.IGNORECASE,
)
_NAMES_NO_SCENARIO = re.compile(f"{_METHOD.pattern}|{_VERSION.pattern}", re.IGNORECASE)
_INGREDIENTS = re.compile(r"\W*ingredients( for .*| ?\(.*\))?\W*", re.IGNORECASE)
_HOLDS_NO_STEPS = re.compile(
    rf"{_INGREDIENTS.pattern}|\W*(tools|materials|supplies|equipment|(what )?you('ll| will)? need"
    r"|prerequisites|nutrition( facts)?|notes|tips|references|sources|see also"
    r"|(table of )?contents)( ?\(.*\))?\W*",
    re.IGNORECASE,
)
_STEP_HEADING = re.compile(r"step \d+\b[\s.:)–—-]*", re.IGNORECASE)
_LABEL_LEVEL = 7  # below every heading


@dataclass
class _Section:
    headings: list[Heading]  # from the outermost in
    blocks: list[Block] = field(default_factory=list)

    @property
    def titles(self) -> list[str]:
        return [heading.text for heading in self.headings]


def records(source: Source, markup: bool) -> Iterator[Record]:
    found = list(blocks(source.text(MAX_DOCUMENT_BYTES), markup))
    refuse_prose(found, markup)
    source.understood.append("headings name scenarios; lists and blocks of lines are sequences")
    if any(isinstance(block, Item) and block.nested for block in found):
        source.warnings.append("nested items were taken for steps of the list around them.")
    left_out: list[int] = []
    sections = _with_steps(_sections(_with_steps_for_headings(found, left_out)), left_out)
    title = next((block.line for block in found if isinstance(block, Heading)), None)
    has_parts = False
    for headings, group in groupby(sections, lambda section: _whole(section.headings, title)):
        parts = list(group)
        sequences = [one for part in parts for one in _sequences(part.blocks, left_out)]
        if sequences and parts[-1].headings != headings:
            has_parts = True
            sequences.sort()
            sequences = [(sequences[0][0], [step for _, steps in sequences for step in steps])]
        names = [h.text for h in headings if not _NAMES_NO_SCENARIO.fullmatch(h.text)]
        for line, steps in sequences:
            yield Record(f"line {line}", steps, names[-1] if names else None)
    if has_parts:
        source.warnings.append(
            'titles under a heading such as "Instructions" were taken for parts of one sequence.'
        )
    source.left_out("text that is no list of steps", [f"line {n}" for n in sorted(left_out)])


def _whole(headings: list[Heading], title_line: int | None) -> list[Heading]:
    """Without those that name only a part, as "Dough" does under "Instructions"."""
    end = None
    for depth, heading in enumerate(headings, 1):
        if end is None:
            is_title = heading.level == 1 and heading.line == title_line
            end = depth if _METHOD.fullmatch(heading.text) and not is_title else None
        elif _VERSION.fullmatch(heading.text):
            end = depth
    return headings[:end]


def _with_steps(sections: Iterator[_Section], left_out: list[int]) -> Iterator[_Section]:
    for section, following in pairwise([*sections, _Section([])]):
        if _holds_no_steps(section, following):
            left_out += [block.line for block in section.blocks[:1]]
        else:
            yield section


def _holds_no_steps(section: _Section, following: _Section) -> bool:
    """Ingredients may have parts, and a recipe's lines above them say what it serves or takes."""
    *outer, title = section.titles or [""]
    if _HOLDS_NO_STEPS.fullmatch(title):
        return True
    if any(map(_INGREDIENTS.fullmatch, outer)):
        return not any(map(_NAMES_NO_SCENARIO.fullmatch, section.titles[1:]))
    *above, below = following.titles or [""]
    return above == section.titles and bool(_INGREDIENTS.fullmatch(below))


def _with_steps_for_headings(found: list[Block], left_out: list[int]) -> Iterator[Block]:
    """A heading such as "Step 2: pay" is an item, and the text under it only explains it."""
    under_step = False
    for block, following in pairwise([*found, None]):
        if isinstance(block, Heading):
            marker = _STEP_HEADING.match(block.text)
            under_step = marker is not None
            if marker:
                text = block.text[marker.end() :]
                if not text and isinstance(following, Paragraph):
                    text = " ".join(following.lines)
                yield Item(block.line, text, int(re.sub(r"\D", "", marker[0])[:9]), block.line)
                continue
        if block and under_step:
            left_out.append(block.line)
        elif block:
            yield block


def _sections(found: Iterator[Block]) -> Iterator[_Section]:
    above: list[Heading] = []
    section = _Section([])
    for block, following in pairwise([*found, None]):
        if isinstance(block, Paragraph) and _is_component(block, above):
            block = Heading(block.line, block.lines[0], _LABEL_LEVEL + 2)
        elif isinstance(block, Paragraph) and _is_title(block, following, above):
            block = Heading(block.line, block.lines[0], _LABEL_LEVEL)
        if isinstance(block, Heading):
            yield section
            names_none = block.level == _LABEL_LEVEL and _is_part(block.text)
            level = block.level + names_none
            heading = Heading(block.line, block.text.rstrip(": "), level)
            above = [*(outer for outer in above if outer.level < level), heading]
            section = _Section(above)
        elif block:
            section.blocks.append(block)
    yield section


def _is_part(title: str) -> bool:
    title = title.rstrip(": ")
    return bool(_NAMES_NO_SCENARIO.fullmatch(title) or _HOLDS_NO_STEPS.fullmatch(title))


def _is_component(paragraph: Paragraph, above: list[Heading]) -> bool:
    """Such as "For the sauce:", among a recipe's ingredients or steps."""
    text, *more = paragraph.lines
    in_recipe = any(_METHOD.fullmatch(h.text) or _INGREDIENTS.fullmatch(h.text) for h in above)
    return in_recipe and not more and is_label(text) and text.lower().startswith("for the ")


def _is_title(paragraph: Paragraph, following: Block | None, above: list[Heading]) -> bool:
    """Where no heading does, a short line names a scenario: before a list, or with a colon."""
    if len(paragraph.lines) > 1 or following is None:
        return False
    text = paragraph.lines[0]
    before_part = isinstance(following, Paragraph) and _INGREDIENTS.fullmatch(following.lines[0])
    opens = isinstance(following, Item) or bool(before_part)
    before_list = opens and is_label(f"{text}:") and text[-1:] not in ".!?"
    unnamed = all(heading.level >= _LABEL_LEVEL for heading in above)
    return (is_label(text) or before_list) and (unnamed or _is_part(text))


def _sequences(found: list[Block], left_out: list[int]) -> Iterator[tuple[int, list[str]]]:
    paragraphs = [block for block in found if isinstance(block, Paragraph)]
    if len(paragraphs) == len(found) and all(len(block.lines) == 1 for block in paragraphs):
        # Double spacing. One line alone under a heading is more likely a remark.
        lines = [block.lines[0] for block in paragraphs]
        if len(lines) > 1 and not is_prose(lines):
            yield found[0].line, lines
            return
    runs: list[list[Item]] = []
    for is_item, group in groupby(found, lambda block: isinstance(block, Item)):
        run = list(group)
        if is_item:
            items = [block for block in run if isinstance(block, Item)]
            if runs and _counts_on(runs[-1], items[0]):
                runs[-1] += items  # a remark or a picture stood in the list
            else:
                runs.append(items)
        for block in run:
            if isinstance(block, Paragraph) and block.lines[1:] and not is_prose(block.lines):
                yield block.line, block.lines
            elif not is_item and block != Other(block.line, "rule"):
                left_out.append(block.line)
    for items in runs:
        for part in _lists(items):
            steps = [
                item.text
                for item, following in pairwise([*part, None])
                if item and not (is_label(item.text) and following and following.nested)
            ]
            yield part[0].line, steps


def _counts_on(items: list[Item], item: Item) -> bool:
    last = next((earlier.number for earlier in reversed(items) if not earlier.nested), None)
    return last is not None and item.number == last + 1


def _lists(items: list[Item]) -> Iterator[list[Item]]:
    """Markdown joins neighbouring lists. They part where numbers restart, or at an empty line."""
    gaps = {b.line for a, b in pairwise(items) if b.line > a.end + 1}
    tops = [item for item in items if not item.nested]
    double_spaced = all(item.line in gaps for item in tops[1:])
    counting = len({item.number for item in tops} - {None}) > 1
    starts = set()
    for previous, item in pairwise(tops):
        if counting and item.number is not None and previous.number is not None:
            if item.number <= 1 and item.number < previous.number + (item.line in gaps):
                starts.add(item.line)
        elif item.line in gaps and not double_spaced:
            starts.add(item.line)
    part: list[Item] = []
    for item in items:
        if item.line in starts and part:
            yield part
            part = []
        part.append(item)
    yield part


def read_markdown(source: Source) -> Iterator[Record]:
    return records(source, markup=True)


def read_plain_text(source: Source) -> Iterator[Record]:
    return records(source, markup=False)
