"""This module decides which of a document's lists are steps, and of which scenario.

A document is about its title, and its sections are parts of one sequence, unless it plainly
lists several scenarios or versions. Where its structure leaves that open, it is refused.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from statistics import fmean

from kb.english.wording import WORD, without_fillers, wording
from kb.english.words import is_verb, lemma
from kb.loaders.loaded import Record
from kb.loaders.outline import (
    ASIDE,
    LABEL_LEVEL,
    METHOD,
    VERSION,
    Item,
    Paragraph,
    Rule,
    Section,
    TextList,
    is_part_name,
    outline,
)
from kb.loaders.source import MAX_DOCUMENT_BYTES, NotSequencesError, Source

# This matches "2. Pay", "2 - Pay", "Step 2" and "Schritt 2: zahlen".
_NUMBERED_HEADING = re.compile(
    r"\W*(?:(?P<word>[^\W\d]+) ?#?(?P<worded>\d{1,3})(?:\s*[.:)–—-]\s*|\s+|$)"
    r"|(?:\d+\.)*(?P<bare>\d{1,3})(?:\s*[.:)–—\u3001-]\s*|\s+)(?=\D))"
)
_COLLECTION = re.compile(
    r"(.* )?(scripts|scenarios|recipes|runbooks|procedures|routines|activities|how.?tos|cookbook"
    r"|rezepte|kochbuch|recettes|recetas)",
    re.IGNORECASE,
)
_RETOLD = 0.4  # Sections that share this much of their words are versions of one another.
_AMOUNT = re.compile(r"\W*[\d¼-¾⅐-⅞]")
_FIELD = re.compile(r"[^:\uff1a]{1,30}(?:: |\uff1a)\s*(?:\S+(?: \S+)?|.{0,10}\d.{0,20})")
_COMMAND = re.compile(
    r"(?:check|verify|run|\w+ (?:the|an?|your|it|all|any|if|that|whether|up)) ", re.IGNORECASE
)
_STATEMENT = re.compile(
    r"(?!if |when |once |check )(?:\S+ ){1,2}(?:is|are|was|may|might|can|cannot|will|won't|has)\b",
    re.IGNORECASE,
)
# Where the shape of its lists tells nothing, a runbook's headings may: they act, or they describe.
_ACTS = re.compile(
    r"\W*(diagn[oó]s|an[aá]l[iy][sz]|investiga|triage|mitiga|remedia|r[eé]solu|solu[tcz]|recover"
    r"|v[eé]rif[iy]|(fix|check|repair)\b|\w*(beheb|lösung|maßnahme|prüf|fehlersuche))",
    re.IGNORECASE,
)
_DESCRIBES = re.compile(
    r"\W*(\w+ )?(impa[ct]to?s?|s[yií][mn]p?t[oô]m[aei]?s?|caus[ae]s?|auswirkung(en)?|ursachen?)\W*"
    r"|contacts?|contactos?|kontakte?|ansprechpartner",
    re.IGNORECASE,
)
_STAGE = re.compile("pr[eé]para|durchführung", re.IGNORECASE)  # It is the method, or part of it.
_INCIDENT = re.compile(r"\b(is|are|has|not|ist|nicht|est|está)\b|^\w*[a-z][A-Z]\w*$")  # "DiskFull"
_STEP_WORD = re.compile(r"step|part|phase|stage|schritt|teil|étape|pas+o|stap|шаг", re.IGNORECASE)


def read_markdown(source: Source) -> Iterator[Record]:
    return _Document(source, markup=True).records()


def read_plain_text(source: Source) -> Iterator[Record]:
    return _Document(source, markup=False).records()


class _Document:
    """Lists that are no steps are removed from the outline, and what remains is read."""

    def __init__(self, source: Source, markup: bool) -> None:
        self.source, self.markup = source, markup
        self.root = outline(source.text(MAX_DOCUMENT_BYTES), markup)
        self.numbers: dict[int, int] = {}  # It has each numbered heading's number, by line.
        self.unsure_numbers: set[int] = set()  # "Answer 2" may count writers, and not steps.
        self.inventories: set[int] = set()  # It has the line of each section with amounts or facts.
        self.list_lines = {found.line for found in self.root.all_lists}
        self.stored: list[TextList] = []
        self.has_parts = False

    def records(self) -> Iterator[Record]:
        options = self.source.options
        if wanted := options.get("steps_under"):
            self._keep_only(wanted)
        else:
            self._drop_asides(self.root)
            self._drop_inventories()
            for section in self.root.walk():
                self._take_numbered_headings(section)
        self._adopt_title()
        role = options.get("sections")
        yield from self._sequences(self.root, self.root.title, role)
        self._report()

    def _keep_only(self, headings: list[str]) -> None:
        wanted = set(map(wording, headings))
        named = (section for section in self.root.walk() if wording(section.title) in wanted)
        kept = {found.line for section in named for found in section.all_lists}
        if not kept:
            raise NotSequencesError(f"there is no list under {_quoted(headings)}.")
        for section in self.root.walk():
            section.lists = [found for found in section.lists if found.line in kept]

    def _drop_asides(self, section: Section, is_aside: bool = False) -> None:
        is_named = section.level > 1 or not section.sections  # A title may well be "Notes".
        is_aside = not METHOD.fullmatch(section.title) and (
            is_aside or (is_named and bool(ASIDE.fullmatch(section.title)))
        )
        if is_aside:
            section.lists = []
        for inner in section.sections:
            self._drop_asides(inner, is_aside)

    def _drop_inventories(self) -> None:
        """Removes lists of amounts, facts or links, unless the document has nothing else."""
        sections = [section for section in self.root.walk() if section.blocks]
        following = {found.line: later for found, later in pairwise(self.root.all_lists)}
        for section in sections:
            kept = [
                found
                for found in section.lists
                if not _is_inventory(found, following.get(found.line), section)
            ]
            marked = [at for at, found in enumerate(kept) if found.items]
            if self.markup and marked:  # Lines above a list introduce it.
                kept = kept[marked[0] :]
            is_whole = len(sections) == 1 or (section.level == 1 and not section.sections)
            needs_a_list = is_whole or METHOD.fullmatch(section.title)
            if len(kept) < len(section.lists) and (kept or not needs_a_list):
                section.lists = kept
                self.inventories.add(section.line)

    def _take_numbered_headings(self, parent: Section) -> None:
        """Makes steps of the lists under numbered headings, or else of the headings."""
        matches = [(s, _NUMBERED_HEADING.match(s.title)) for s in parent.sections]
        numbered = [(s, m) for s, m in matches if m and not VERSION.fullmatch(s.title)]
        numbers = [int(match["worded"] or match["bare"]) for _, match in numbered]
        words = {(match["word"] or "").lower() for _, match in numbered}
        counts = len(numbers) > 1 and numbers[0] <= 1 and numbers[1] in (1, numbers[0] + 1)
        if len(words) != 1 or not (counts or words == {"step"}):
            return
        titles = [section.title[match.end() :] for section, match in numbered]
        if any(map(METHOD.fullmatch, titles)):  # They number chapters: "2. Scope", "3. Procedure".
            for (section, _), title in zip(numbered, titles, strict=True):
                section.title = title
                self._drop_asides(section)
            return
        any_lists = any(found.items for section, _ in numbered for found in section.all_lists)
        for (section, _), title, number in zip(numbered, titles, numbers, strict=True):
            self.numbers[section.line] = number
            if not title and not _STEP_WORD.match(section.title):
                self.unsure_numbers.add(section.line)
            lines, section.title = section.lists, title or section.title
            section.lists = [found for found in lines if found.items]
            self._drop_asides(section)
            has_numbered = any(_NUMBERED_HEADING.match(s.title) for s in section.sections)
            if section.all_lists or has_numbered or ASIDE.fullmatch(title):
                continue
            first = next(iter(section.blocks), None)
            if not title and isinstance(first, Paragraph):
                section.lists = lines[:1] or [
                    TextList(first.line, [" ".join(first.lines)], "lines")
                ]
            elif title and (not any_lists or words != {""} or " " in title):
                section.lists = [TextList(section.line, [title], "lines")]

    def _adopt_title(self) -> None:
        """Makes a first heading with nothing under it the title of the headings after it."""
        first, *others = self.root.sections or [self.root]
        is_bare = not (first.blocks or first.sections or first.lists or is_part_name(first.title))
        if is_bare and others and first.line not in self.numbers:
            first.sections, self.root.sections = others, [first]

    def _sequences(self, section: Section, name: str, role: str | None) -> Iterator[Record]:
        """Yields the sequences in a section that is about `name`. `role` is the user's word."""
        path = [section]
        while not path[-1].lists and len(inner := _with_steps(path[-1])) == 1:
            if role == "scenarios" and name and path[-1].level:
                break
            if self._names_scenario(inner[0], path[-1], name):
                name, path = inner[0].title, []
            path.append(inner[0])
        inner = _with_steps(path[-1])
        found = (role or self._role(path, name)) if inner else "parts"
        if found == "parts":
            yield from self._joined(path[0], name)
            return
        for own in path[-1].lists:
            yield self._record([own], name)
        # The user's word settles the levels below too, where "Dinner" may hold several recipes.
        has_chapters = role == "scenarios" and not (self.numbers or _share_a_template(inner))
        for one in inner:
            is_named = found == "scenarios" and not is_part_name(one.title)
            titles = [section.title for section in _with_steps(one)]
            within = role and ("sequences" if any(map(VERSION.fullmatch, titles)) else "parts")
            if has_chapters and titles[1:] and not any(map(is_part_name, titles)):
                within = "parts" if _is_one_procedure(one.title, one.sections) else role
            yield from self._sequences(one, one.title if is_named else name, within)

    def _names_scenario(self, section: Section, parent: Section, name: str) -> bool:
        """Tells whether the only section with steps is the title, as opposed to a part."""
        if is_part_name(section.title) or section.line in self.numbers:
            return False
        is_alone = len(parent.sections) == 1
        if _COLLECTION.fullmatch(name) or ASIDE.fullmatch(parent.title):
            return is_alone or _is_activity(section.title)
        if name:  # A first heading overrules the front matter, which is often a shorter form.
            return parent is self.root and section.level == 1 and is_alone
        is_first = section.level == 1 and section is parent.sections[0]
        is_title = (is_alone and not parent.blocks) or is_first or _is_activity(section.title)
        return is_title and (parent is self.root or parent.level == 1)

    def _role(self, path: list[Section], name: str) -> str:
        """Returns what the sections at the path's end are: parts, sequences or scenarios."""
        parent, inner = path[-1], _with_steps(path[-1])
        titles = [section.title for section in inner]
        is_top = parent.level == 1 and self.root.sections == [parent]
        is_collection = bool(_COLLECTION.fullmatch(name)) or (is_top and not name)
        under_method = not is_collection and any(METHOD.fullmatch(s.title) for s in path)
        role: str | None
        if any(map(VERSION.fullmatch, titles)):
            role = "sequences" if name or all(map(is_part_name, titles)) else "scenarios"
        elif any(section.line in self.numbers for section in inner):
            role = self._role_of_numbered(inner, name, is_collection)
        elif titles[1:] and len(set(titles)) == 1 and METHOD.fullmatch(titles[0]):
            role = "sequences"
        elif under_method or any(map(METHOD.fullmatch, titles)):
            role = "parts"
        elif _share_a_template(inner) or (is_collection and _are_activities(inner)):
            role = "scenarios"
        elif is_collection:
            role = "scenarios" if _are_alike(path) else None
        elif _counts_on(parent.all_lists) or self.source.options.get("steps_under"):
            role = "parts"
        elif name:
            role = self._role_under_title(name, parent, _are_alike(path))
        else:
            role = _role_without_title(inner, _are_alike(path))
        if role is None:
            raise NotSequencesError(
                f"it is unclear what the sections {_quoted(titles)} are. Add --sections parts (of "
                "one sequence), --sections sequences (of one scenario) or --sections scenarios."
            )
        return role

    def _role_under_title(self, name: str, parent: Section, are_alike: bool) -> str | None:
        """Tells what a title's sections are. Dishes look just like stages, so it may not know."""
        inner = _with_steps(parent)
        titles, is_activity = [section.title.lower() for section in inner], _is_activity(name)
        is_plural = len(name.split()) <= 3 and name.endswith("s") and not is_activity
        if _are_activities(inner):
            # A part speaks of things at hand: "Boiling the water". A scenario introduces its own.
            if not is_plural and all(" the " in title for title in titles):
                return "parts"
            if is_activity:
                return None if all(re.search(" an? ", title) for title in titles) else "parts"
            return "scenarios" if are_alike or is_plural else None
        is_one = _is_one_procedure(name, parent.sections)
        is_unmarked = not self.markup and not any(found.items for found in parent.all_lists)
        if is_unmarked and are_alike and not is_one and (parent.lists or inner[0].level == 1):
            return "scenarios"  # In plain text, these headings have no real title above them.
        rivals = [s for s in inner if are_alike or _has_numbers(s) or _are_commands(s) is not False]
        if len(rivals) < 2 or inner[0].level > LABEL_LEVEL or any(f.items for f in parent.lists):
            return "parts"
        overlap = _overlap(inner) * are_alike
        if overlap >= _RETOLD / (2 if is_activity else 1):  # The headings may name writers.
            return "sequences" if overlap >= _RETOLD and " " in name else None
        if are_alike and all(len(section.lists) > 1 for section in inner):
            return "scenarios"
        if is_activity and are_alike and inner[0].level == LABEL_LEVEL:
            return None  # "Ann:" is more likely a writer than a stage.
        have_own_things = is_plural and all(section.line in self.inventories for section in inner)
        return "parts" if is_one else "scenarios" if have_own_things else None

    def _role_of_numbered(self, inner: list[Section], name: str, is_collection: bool) -> str | None:
        if any(len(found.texts) < 2 for section in inner for found in section.all_lists):
            return "parts"
        if _overlap(inner) >= _RETOLD:
            return "sequences"
        if all(section.line in self.unsure_numbers for section in inner):
            return None
        return "scenarios" if is_collection or (not name and _are_activities(inner)) else "parts"

    def _joined(self, section: Section, name: str) -> Iterator[Record]:
        """Yields one sequence from all the parts, or each list where there is only one part."""
        parts = self._step_parts(section)
        if len(parts) == 1:
            yield from (self._record([found], name) for found in parts[0].lists)
            return
        lists: list[TextList] = []
        part_lines = {part.line for part in parts}
        last: dict[int, int] = {}  # It has the latest heading's number at each level.
        for inner in section.walk():
            number = self.numbers.get(inner.line)
            if lists and number in (0, 1) and last.get(inner.level, 0) > 1:  # The count restarts.
                yield self._record(lists, name)
                lists = []
            last = {level: n for level, n in last.items() if level < inner.level}
            last[inner.level] = number or 0
            if inner.line in part_lines:
                lists += inner.lists
                self.has_parts |= inner.line not in self.numbers
        if lists:
            yield self._record(lists, name)

    def _step_parts(self, section: Section) -> list[Section]:
        """Returns the sections whose lists are steps. Numbered lists outrank others."""
        parts = [inner for inner in section.walk() if inner.lists]
        if self.source.options.get("steps_under") or parts in ([], [section]):
            return parts
        marked = {
            inner.line
            for outer in section.walk()
            if METHOD.fullmatch(outer.title) or outer.line in self.numbers
            for inner in outer.walk()
        }
        verdicts = {part.line: part.line in marked or _holds_steps(part) for part in parts}
        is_english = any(map(_are_commands, parts))
        sure = [p for p in parts if p.line in marked or any(f.kind == "numbered" for f in p.lists)]
        if any(verdicts.values()) or any(_DESCRIBES.fullmatch(part.title) for part in sure):
            sure = [part for part in sure if part.line in marked or not _describes(part)]
        is_stage = bool(sure and _STAGE.match(sure[-1].title))
        if is_stage and parts[1:] and not (is_english or any(map(_has_numbers, sure))):
            sure = []  # In another language, any of the other bullets may be steps too.
        if sure:  # Bullets may lead up to numbered steps, or follow what is only one stage.
            end = parts[-1].line if is_stage else 0 if marked else sure[-1].line
            lines = {part.line for part in sure}
            sure = [p for p in parts if p.line in lines or (verdicts[p.line] and p.line <= end)]
            for part in sure if len(parts) > 1 else []:
                numbered = [found for found in part.lists if found.kind == "numbered"]
                part.lists = numbered or part.lists
            return sure
        # In a document with sections of prose, the steps may be there, and the one list a remark.
        has_prose = any(
            not (s.lists or s is section or s.line in self.inventories or ASIDE.fullmatch(s.title))
            for s in section.walk()
            if s.blocks
        )
        if len(parts) == 1 and not has_prose:
            return parts
        if not self.source.options.get("sections"):
            parts = [p for p in parts if p.line in marked or any(f.items for f in p.lists)] or parts
        chosen = [part for part in parts if verdicts[part.line]]
        rest = [part for part in parts if not verdicts[part.line] and not _describes(part)]
        if not chosen or any(verdicts[part.line] is None or not is_english for part in rest):
            if self.source.options.get("sections"):
                return parts
            raise NotSequencesError(
                f"it is unclear whether the lists under {_quoted([p.title for p in parts])} are "
                "steps. Number those that are, or name each of their headings with --steps-under. "
                "If all are, add --sections parts or --sections scenarios."
            )
        return chosen

    def _record(self, lists: list[TextList], name: str) -> Record:
        self.stored += lists
        steps = [text for found in lists for text in found.texts]
        return Record(f"line {lists[0].line}", steps, name or None)

    def _report(self) -> None:
        """Tells the user what was joined, and the first line of everything that was left out."""
        self.source.understood.append("the title names the scenario; lists are its steps")
        if self.has_parts:
            self.source.warnings.append(
                "its sections were taken for parts of one sequence. If they aren't, add --sections."
            )
        stored = {found.line: found for found in self.stored}
        left_out, has_nested = [], False
        for section in self.root.walk():
            current = None
            for block in section.blocks:
                starts = block.line in stored or block.line in self.list_lines
                current = stored.get(block.line) if starts else current
                if isinstance(block, Item):
                    has_nested |= block.nested and current is not None
                    is_left = current is None and starts
                elif isinstance(block, Paragraph) and current and not current.items:
                    is_left = not starts and block.lines[0] not in current.texts
                else:
                    is_left = not isinstance(block, Rule)
                left_out += [f"line {block.line}"] * is_left
        if has_nested:
            self.source.warnings.append(
                "nested items were taken for steps of the list around them."
            )
        self.source.left_out("text that is no list of steps", left_out)


def _with_steps(section: Section) -> list[Section]:
    return [inner for inner in section.sections if any(s.lists for s in inner.walk())]


def _are_alike(path: list[Section]) -> bool:
    """Tells whether all sections have lists of one kind, unlike a runbook's or a recipe's."""
    holders = [*_with_steps(path[-1]), *(section for section in path[-1:] if section.lists)]
    return len(set(map(_has_numbers, holders))) == 1 and not any(
        section.blocks and not section.all_lists and not ASIDE.fullmatch(section.title)
        for outer in path
        for section in outer.sections
    )


def _has_numbers(section: Section) -> bool:
    return any(found.kind == "numbered" for found in section.all_lists)


def _role_without_title(inner: list[Section], are_alike: bool) -> str | None:
    """Tells what the top sections of an untitled document are, or gives None if that is unclear."""
    # A document that starts at "##" often has its title in its file's name.
    starts_low = inner[0].level in range(2, LABEL_LEVEL - 1)
    if _are_activities(inner) or (
        are_alike and (not starts_low or any(" " in s.title for s in inner))
    ):
        return "scenarios"
    verdicts = [_are_commands(section) for section in inner if not _has_numbers(section)]
    if verdicts and len(verdicts) < len(inner) and False not in verdicts and not starts_low:
        return "scenarios"
    has_one_method = len(inner) - len(verdicts) == 1 and inner[0].level > 1
    return "parts" if has_one_method and all(verdict is False for verdict in verdicts) else None


def _is_one_procedure(name: str, sections: list[Section]) -> bool:
    """Tells whether a title names one task or incident, or its sections are plainly stages."""
    inner = [section for section in sections if section.all_lists]
    titles = [section.title for section in inner]
    above = [b for s in sections if s.line < inner[0].line for t in s.walk() for b in t.blocks]
    last = " ".join(text.lower() for found in inner[-1].all_lists for text in found.texts)
    return bool(
        _is_activity(name)
        or _INCIDENT.search(name)
        or _has_plain_command([name])
        or any(map(_ACTS.match, titles))
        or any(_DESCRIBES.fullmatch(section.title) for section in sections[:-1])
        or all(re.match(r"\w+ [Tt]he ", title) for title in titles)  # "For the dough"
        or any(f"the {title.lower()}" in last for title in titles[:-1])
        or any(
            isinstance(b, Item) and b.text not in titles for b in above
        )  # All need these things.
        or all(len(found.texts) == 1 for section in inner for found in section.all_lists)
    )


def _are_activities(sections: list[Section]) -> bool:
    return len(sections) > 1 and all(_is_activity(section.title) for section in sections)


def _is_activity(title: str) -> bool:
    """Tells whether a heading is worded like a scenario: "Riding a bus" or "How to make tea"."""
    first, *rest = WORD.findall(title.lower()) or [""]
    is_gerund = first.endswith("ing") and bool(rest) and is_verb(lemma(first))
    return is_gerund or [first, *rest[:1]] == ["how", "to"]


def _share_a_template(sections: list[Section]) -> bool:
    """Tells whether each section has the same headings within it, as a cookbook's recipes do."""
    within = [{s.title.casefold() for s in section.sections} for section in sections]
    shared = set.intersection(*within)
    return len(sections) > 1 and (len(shared) > 1 or any(map(is_part_name, shared)))


def _counts_on(lists: list[TextList]) -> bool:
    """Tells whether a list takes up the numbering of the one before."""
    return any(
        earlier.items
        and later.items
        and later.items[0].number == (earlier.items[-1].number or -2) + 1
        for earlier, later in pairwise(lists)
    )


def _overlap(sections: list[Section]) -> float:
    """Returns the mean share of words that neighbouring sections have in common."""
    if len(sections) < 2 or any(len(found.texts) < 2 for s in sections for found in s.all_lists):
        return 0
    texts = (" ".join(t for found in s.all_lists for t in found.texts) for s in sections)
    words = [set(WORD.findall(without_fillers(wording(text)))) for text in texts]
    return fmean(len(a & b) / max(1, len(a | b)) for a, b in pairwise(words))


def _is_inventory(found: TextList, following: TextList | None, section: Section) -> bool:
    """Tells whether a list holds links, amounts, facts, or things that the next list uses."""
    texts = found.texts
    if found.items and all(item.is_link for item in found.items):
        return True
    if found.kind == "numbered":
        return len(texts) > 1 and all(_AMOUNT.match(t) and len(t.split()) <= 4 for t in texts)
    are_facts = sum(map(_is_fact, texts)) > len(texts) / 2
    is_inventory = are_facts or (following is not None and _are_things(found, following, section))
    return is_inventory and not _has_plain_command(texts)


def _are_things(found: TextList, following: TextList, section: Section) -> bool:
    """Tells whether a list names what the following one works with."""
    texts = found.texts
    is_beside = following.line <= section.lists[-1].line
    if is_beside and (following.kind != "numbered" or len(section.lists) > 2):
        return False  # It is another writer's list.
    if not is_beside and section.level == 1 and not section.sections:
        return False  # It is another scenario's list.
    things = [wording(text) for text in texts if len(text.split()) <= 3]
    if is_beside and len(things) == len(texts) and not all(map(_starts_with_verb, things)):
        return True
    steps = [wording(step)[1:] for step in following.texts]  # A retelling would start the same.
    return sum(any(thing in step for step in steps) for thing in things) >= len(texts) / 2


def _is_fact(text: str) -> bool:
    """Tells whether an item is like "2 eggs", "Serves 4" or "Owner: storage team"."""
    if _AMOUNT.match(text) or _FIELD.fullmatch(text):
        return True
    has_number = bool(re.search(r"\d", text))
    return has_number and len(text.split()) <= 4 and not _starts_with_verb(text)


def _starts_with_verb(text: str) -> bool:
    return is_verb(next(iter(WORD.findall(text.lower())), "")) and not _STATEMENT.match(text)


def _has_plain_command(texts: list[str]) -> bool:
    return any(_COMMAND.match(text) and _starts_with_verb(text) for text in texts)


def _describes(section: Section) -> bool:
    """Tells whether a section plainly lists impacts or causes, such as "Logs are lost"."""
    if _DESCRIBES.fullmatch(section.title):
        return not (_has_numbers(section) and _are_commands(section))
    texts = [text for found in section.lists for text in found.texts]
    statements = sum(bool(_STATEMENT.match(text)) for text in texts)
    return statements >= len(texts) / 2 and _are_commands(section) is False


def _holds_steps(section: Section) -> bool | None:
    """Tells whether a section's heading or items call for action, or gives None if unclear."""
    is_headed_so = _ACTS.match(section.title) and any(found.items for found in section.lists)
    return not _describes(section) and (bool(is_headed_so) or _are_commands(section))


def _are_commands(section: Section) -> bool | None:
    """Tells whether a section's items are English imperatives, or gives None if that is unclear.

    "Service outage" also starts with a verb, so one item must be as plain as "Restart the pod".
    """
    texts = [t for f in section.all_lists for t in [item.text for item in f.items] or f.texts]
    verbs = sum(map(_starts_with_verb, texts))
    if verbs <= len(texts) / 3:
        return False
    return True if verbs >= len(texts) / 2 and _has_plain_command(texts) else None


def _quoted(titles: list[str]) -> str:
    return ", ".join(repr(title[:40]) for title in titles[:5]) + (" …" if titles[5:] else "")
