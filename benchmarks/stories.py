"""Story reading on InScript, and scenario detection on MCScript.

    python -m benchmarks.stories [--dev]

With --dev it reads only the stories of the four development scenarios, and detects those same
stories: once among the library's versions of the other 36, and once with their own left out.
A whole run also writes its table into docs/figures.md.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from benchmarks.corpora import DEVELOPMENT, descript, descript_gold
from benchmarks.figures import markdown_table, write_section
from benchmarks.story_corpora import LabelledSentence, inscript, label_key, mcscript
from kb import KnowledgeBase
from kb.evaluation.against_gold import majority_labels
from kb.evaluation.cases import Case
from kb.library import scripts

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


def development_detection() -> tuple[Outcomes, Outcomes]:
    """Return what `detection` does, without a look at any test scenario or story."""
    stories = [
        (name, " ".join(sentence.text for sentence in story))
        for name in DEVELOPMENT
        for story in inscript(name)
    ]
    others = [
        Case(s.name, {str(n): tuple(step.text for step in q) for n, q in enumerate(s.sequences)})
        for s in scripts().values()
        if s.area == "common" and s.name not in DEVELOPMENT
    ]
    with induced(others) as kb:
        _, declined = detection(kb, stories)
        for name in DEVELOPMENT:
            kb.add(name, [list(steps) for steps in descript()[name].sequences.values()])
        kb.induce()
        right, _ = detection(kb, stories)
    return right, declined


def row(title: str, outcomes: Outcomes, required: str, pooled: bool) -> list[str]:
    cases = [outcome for part in outcomes.values() for outcome in part]
    figure = mean(cases) if pooled else mean(map(mean, outcomes.values()))
    return [title, f"{len(cases):,}", f"{figure:.3f}", required]


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure story reading and scenario detection.")
    parser.add_argument("--dev", action="store_true", help="only the development scenarios")
    only_development = parser.parse_args().dev

    read: Outcomes = {}
    left_alone: Outcomes = {}
    cases = [
        descript_gold()[name] for name in (DEVELOPMENT if only_development else descript_gold())
    ]
    with induced(cases) as kb:
        for case in cases:
            read[case.name], left_alone[case.name] = reading(kb, case, inscript(case.name))
    if only_development:
        corpus, (right, declined) = "InScript", development_detection()
    else:
        with induced(descript().values()) as kb:
            corpus, (right, declined) = "MCScript", detection(kb, mcscript())
    markdown = markdown_table(
        ["Measure", "Sentences or stories", "Figure", "Required"],
        [
            row("InScript: the top event is one of the sentence's", read, "0.68", pooled=False),
            row("InScript: no script event, and left alone", left_alone, "0.60", pooled=False),
            row(f"{corpus}: known scenario, detected", right, "0.92", pooled=True),
            row(f"{corpus}: unknown scenario, declined", declined, "0.85", pooled=True),
        ],
    )
    print(markdown)
    if not only_development:
        write_section("stories", markdown)


if __name__ == "__main__":
    main()
