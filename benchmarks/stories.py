"""Story reading on InScript, and scenario detection on MCScript.

    python -m benchmarks.stories [--dev]

A whole run also writes its table into docs/figures.md.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.corpora import DEVELOPMENT, descript, descript_gold
from benchmarks.figures import markdown_table, write_section
from benchmarks.story_corpora import LabelledSentence, inscript, label_key, mcscript
from kb import KnowledgeBase
from kb.evaluation.against_gold import majority_labels
from kb.evaluation.cases import Case

Outcomes = dict[str, list[bool]]  # by scenario


@contextmanager
def induced(cases: Iterable[Case]) -> Iterator[KnowledgeBase]:
    with TemporaryDirectory() as folder, KnowledgeBase(Path(folder, "stories.kb")) as kb:
        for case in cases:
            kb.add(case.name, {key: list(steps) for key, steps in case.sequences.items()})
        kb.induce()
        yield kb


def reading(
    kb: KnowledgeBase, case: Case, stories: list[list[LabelledSentence]]
) -> tuple[list[bool], list[bool]]:
    """Whether each sentence with a script event is read right, and each without is left alone."""
    gold = majority_labels(kb.show(case.name), case, case.labels)
    right, left_alone = [], []
    for story in stories:
        answer = kb.read(sentences=[sentence.text for sentence in story], scenario=case.name)
        for sentence, read in zip(story, answer.sentences, strict=True):
            if wanted := sentence.events - {"other"}:
                right.append(any(label_key(gold[e.id] or "") in wanted for e in read.events[:1]))
            elif not sentence.events:
                left_alone.append(not read.events)
    return right, left_alone


def detection(kb: KnowledgeBase, stories: list[tuple[str, str]]) -> tuple[Outcomes, Outcomes]:
    """Whether each story of a known scenario is placed right, and each other one declined."""
    known = {scenario.name for scenario in kb.scenarios().scenarios}
    right: Outcomes = defaultdict(list)
    declined: Outcomes = defaultdict(list)
    for name, text in stories:
        found = kb.detect(text).scenario
        if name in known:
            right[name].append(found == name)
        else:
            declined[name].append(found is None)
    return right, declined


def is_development(name: str) -> bool:
    """The four development scenarios, and a fifth of those that DeScript lacks."""
    if name in descript():
        return name in DEVELOPMENT
    return sha256(name.encode()).digest()[0] % 5 == 0


def row(title: str, outcomes: Outcomes, required: str, pooled: bool) -> list[str]:
    def cell(parts: list[list[bool]]) -> str:
        cases = [outcome for part in parts for outcome in part]
        if not cases:
            return ""
        return f"{mean(cases) if pooled else mean(map(mean, parts)):.3f} ({len(cases):,})"

    development = [part for name, part in outcomes.items() if is_development(name)]
    rest = [part for name, part in outcomes.items() if not is_development(name)]
    return [title, cell(development), cell(rest), cell(development + rest), required]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure story reading and scenario detection.")
    parser.add_argument("--dev", action="store_true", help="only the development scenarios")
    only_development = parser.parse_args().dev

    def wanted(name: str) -> bool:
        return is_development(name) or not only_development

    read: Outcomes = {}
    left_alone: Outcomes = {}
    cases = [case for case in descript_gold().values() if wanted(case.name)]
    with induced(cases) as kb:
        for case in cases:
            read[case.name], left_alone[case.name] = reading(kb, case, inscript(case.name))
    with induced(descript().values()) as kb:
        right, declined = detection(kb, [story for story in mcscript() if wanted(story[0])])
    markdown = markdown_table(
        ["Stories (sentences or stories counted)", "Development", "Rest", "All", "Required"],
        [
            row("InScript: the top event is one of the sentence's", read, "0.66", pooled=False),
            row("InScript: no script event, and left alone", left_alone, "", pooled=False),
            row("MCScript: known scenario, detected", right, "0.90", pooled=True),
            row("MCScript: unknown scenario, declined", declined, "0.80", pooled=True),
        ],
    )
    print(markdown)
    if not only_development:
        write_section("stories", markdown)


if __name__ == "__main__":
    main()
