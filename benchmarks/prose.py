"""Learning from prose: graphs from InScript's stories, and order from mined pairs.

    python -m benchmarks.prose [--dev]

A whole run also writes its tables into docs/figures.md. --dev runs only the development stories.
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, compress
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
from defusedxml.ElementTree import parse
from scipy.stats import binomtest

from benchmarks.corpora import data_folder
from benchmarks.figures import markdown_table, write_section
from kb import KnowledgeBase, MinedPair
from kb.arrays import Array
from kb.evaluation import metrics
from kb.evaluation.against_gold import events_of_steps, majority_labels
from kb.evaluation.cases import Case
from kb.prose import pair_rankers
from kb.prose.stories import story_clauses
from kb.results.contents import ShownGraph
from kb.sequences import content_id

DEVELOPMENT = ["bath", "bus", "cake", "library"]
_SHOWN = "bus"
_FOLDS = 4
_STORY_COLUMNS = [
    "Script verbs kept",
    "Clauses that are script events",
    "B-cubed, clauses",
    "B-cubed, whole sentences",
    "B-cubed, same first word",
    "Order F1, clauses",
    "Order F1, whole sentences",
]


@dataclass(frozen=True)
class Story:
    sentences: list[str]
    labels: dict[tuple[int, int], str]  # of script events, by sentence and character offset


def read_story(file: Path) -> Story:
    root, sentences, places = parse(file), [], {}
    for number, sentence in enumerate(root.iter("sentence")):
        words = {token.attrib["id"]: token.attrib["content"] for token in sentence.iter("token")}
        offsets = accumulate((len(word) + 1 for word in words.values()), initial=0)
        places |= {id: (number, offset) for id, offset in zip(words, offsets, strict=False)}
        sentences.append(" ".join(words.values()))
    named = {label.attrib["from"]: label.attrib["name"] for label in root.iter("label")}
    labels = {
        places[id]: name
        for id, name in named.items()
        if name.startswith("ScrEv_") and name != "ScrEv_other" and id in places
    }
    return Story(sentences, dict(sorted(labels.items())))


def order_f1(graph: ShownGraph, case: Case, stories: list[Story]) -> float:
    """The graph's closure against the order in which stories tell the common gold events."""
    told = [tuple(story.labels.values()) for story in stories]
    common, gold_of = metrics.common_events(told), majority_labels(graph, case, case.labels)
    wanted = {pair for pair in metrics.gold_order(told) if common.issuperset(pair)}
    closure = nx.transitive_closure_dag(nx.DiGraph((e.source, e.target) for e in graph.precedes))
    given = {(gold_of[a], gold_of[b]) for a, b in closure.edges if gold_of[a] != gold_of[b]}
    given = {pair for pair in given if common.issuperset(pair)}
    return float(metrics.f_score(metrics.retrieval_counts(given, wanted)))


def story_scores(name: str) -> tuple[list[float], list[str]]:
    """A value for each of the columns, and the graph's events that a third of the stories tell."""
    files = sorted((data_folder() / "inscript" / "corpus" / name).glob("*.xml"))
    stories = {file.stem: read_story(file) for file in files}
    clauses = {key: story_clauses(story.sentences) for key, story in stories.items()}
    clause_labels = {
        key: tuple(stories[key].labels.get((c.sentence, c.verb_offset)) for c in own)
        for key, own in clauses.items()
    }
    sentence_labels = {}
    for key, story in stories.items():
        firsts = {number: label for (number, _), label in reversed(story.labels.items())}
        sentence_labels[key] = tuple(map(firsts.get, range(len(story.sentences))))
    texts = {key: tuple(clause.text for clause in own) for key, own in clauses.items()}
    by_clause = Case(name, texts, clause_labels)
    by_sentence = Case(name, {k: tuple(s.sentences) for k, s in stories.items()}, sentence_labels)

    graphs = []
    for case in by_clause, by_sentence:
        with TemporaryDirectory() as folder, KnowledgeBase(Path(folder, "stories.kb")) as kb:
            kb.add(name, {key: list(steps) for key, steps in case.sequences.items()})
            kb.induce()
            graphs.append(kb.show(name))
    of_clause, of_sentence = map(events_of_steps, graphs, (by_clause, by_sentence))
    scored = [
        (label, of_clause[key][at], of_sentence[key][clause.sentence], clause.text.split()[0])
        for key, own in clauses.items()
        for at, (clause, label) in enumerate(zip(own, clause_labels[key], strict=True))
        if label
    ]
    gold, *systems = zip(*scored, strict=True)
    values = [
        len(scored) / sum(len(story.labels) for story in stories.values()),
        len(scored) / sum(map(len, clauses.values())),
        *(float(metrics.b_cubed(metrics.b_cubed_counts(s, gold).sum(axis=0))) for s in systems),
        order_f1(graphs[0], by_clause, list(stories.values())),
        order_f1(graphs[1], by_sentence, list(stories.values())),
    ]
    return values, [event.label for event in graphs[0].events if event.frequency >= 1 / 3]


def stories_table(names: list[str]) -> str:
    scores = {name: story_scores(name) for name in names}
    groups = {name: [name] for name in names}
    if others := [name for name in names if name not in DEVELOPMENT]:
        groups["Mean without the development scenarios"] = others
    rows = [
        [title, *(f"{value:.3f}" for value in np.mean([scores[n][0] for n in group], axis=0))]
        for title, group in (groups | {"Mean": names}).items()
    ]
    return (
        "Graphs induced from InScript's stories alone, against its labels. B-cubed is over the "
        "kept script verbs. The baselines take whole sentences as steps, or group the clauses by "
        f"their first word.\n\n{markdown_table(['Scenario', *_STORY_COLUMNS], rows)}\n\n"
        f"The events of `{_SHOWN}` that a third of its stories tell, in timeline order: "
        f"{'; '.join(scores[_SHOWN][1])}."
    )


def mined_pairs() -> dict[str, list[MinedPair]]:
    """By corpus. A sentence that stands in several places counts once."""
    with TemporaryDirectory() as folder, KnowledgeBase() as kb:
        stories = Path(folder, "mcscript.jsonl")
        files = sorted((data_folder() / "mcscript").glob("*.xml"))
        texts = [story.findtext("text") for file in files for story in parse(file).iter("instance")]
        stories.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        paths = {
            "Fairy tales": data_folder() / "prose" / "fairytales",
            "News": data_folder() / "prose" / "news",
            "MCScript": stories,
        }
        return {
            corpus: list({(p.sentence, p.first, p.second): p for p in kb.mine(path)}.values())
            for corpus, path in paths.items()
        }


def accuracy_cell(scores: Array) -> str:
    """With Wilson's 95% interval. A tie earns half, as a coin toss would."""
    if not len(scores):
        return "–"
    right = float((np.sign(scores) + 1).sum() / 2)
    low, high = binomtest(round(right), len(scores)).proportion_ci(method="wilson")
    return f"{right / len(scores):.3f} [{low:.3f}, {high:.3f}]"


def held_out(
    system: Callable[[list[MinedPair], list[MinedPair]], Array], pairs: list[MinedPair]
) -> Array:
    """The system's output for each pair, when it learns from the other folds."""
    folds = np.array([int(content_id(pair.sentence), 16) % _FOLDS for pair in pairs])
    outputs = [
        system([*compress(pairs, folds != fold)], [*compress(pairs, folds == fold)])
        for fold in range(_FOLDS)
    ]
    return np.concatenate(outputs)[np.argsort(np.argsort(folds, kind="stable"))]


def pairs_table() -> str:
    mined = mined_pairs()
    pairs = [pair for own in mined.values() for pair in own]
    corpus_of = np.repeat(list(mined), list(map(len, mined.values())))
    systems = {
        "Verb frequency (BL)": held_out(pair_rankers.verb_frequency, pairs),
        "Verb embeddings": held_out(
            partial(pair_rankers.event_embedding, with_arguments=False), pairs
        ),
        "Event embeddings (EE)": held_out(pair_rankers.event_embedding, pairs),
    }
    seen = held_out(pair_rankers.verb_pair_counts, pairs).sum(axis=1)
    bands = {
        "All": seen >= 0,
        "Verb pair unseen": seen == 0,
        "Seen 1 to 10 times": (seen > 0) & (seen <= 10),
        "Seen more often": seen > 10,
        **{corpus: corpus_of == corpus for corpus in mined},
    }
    rows = [
        [band, f"{chosen.sum():,}", *(accuracy_cell(s[chosen]) for s in systems.values())]
        for band, chosen in bands.items()
    ]
    cues = ["then", "after", "before", "once"]
    counts = {corpus: Counter(pair.rule for pair in own) for corpus, own in mined.items()}
    found = [
        [corpus, f"{by_cue.total():,}", *(f"{by_cue[cue]:,}" for cue in cues)]
        for corpus, by_cue in counts.items()
    ]
    return (
        f"Pairs that `kb mine` finds:\n\n{markdown_table(['Corpus', 'Pairs', *cues], found)}\n\n"
        f"Accuracy in {_FOLDS}-fold cross-validation by sentence, with 95% intervals. The rules' "
        "order is taken as true.\n\n"
        f"{markdown_table(['Test pairs', 'Count', *systems], rows)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure what is learnt from prose.")
    parser.add_argument("--dev", action="store_true", help="only the development stories")
    if parser.parse_args().dev:
        print(stories_table(DEVELOPMENT))
        return
    folders = (data_folder() / "inscript" / "corpus").iterdir()
    names = sorted(folder.name for folder in folders if folder.is_dir())
    tables = f"{stories_table(names)}\n\n{pairs_table()}"
    print(tables)
    write_section("prose", tables)


if __name__ == "__main__":
    main()
