"""Regneri, Koller and Pinkal's system and baselines. The examples are model-written."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pytest

from kb.embedding.phrases import Phrases
from kb.errors import InputError
from kb.index import UNASSIGNED
from kb.induction.task import Corpus
from kb.papers.regneri import (
    GAP,
    alignment_cost,
    clustering,
    cut_clustering,
    density_and_distance,
    edge_rule,
    levenshtein,
    low_cost_alignment,
    merge_nodes,
    prune,
    regneri,
    similarity_graph,
    structural_constraint,
)
from kb.papers.regneri_similarity import (
    PseudoParse,
    levenshtein_similarity,
    pseudo_parse,
    semantic_similarity,
)
from kb.papers.wordnet import NOUN, load_wordnet

POSTING = [
    ["write the letter", "seal the envelope", "buy a stamp", "mail the letter"],
    ["write a letter", "seal envelope", "purchase stamps", "post the letter"],
    ["write letter", "buy stamps", "mail letter"],
    ["compose a letter", "seal the envelope", "sneeze", "purchase a stamp", "post letter"],
    ["writing the letter", "sealing the envelope", "mailing the letter"],
]
every_method = pytest.mark.parametrize("method", [regneri, levenshtein, clustering])


def corpus_of(sequences):
    texts = sorted({step for sequence in sequences for step in sequence})
    rows = [np.array([texts.index(step) for step in sequence]) for sequence in sequences]
    return Corpus(Phrases(texts, np.zeros((len(texts), 1))), rows)


def arrays(*rows):
    return [np.array(row) for row in rows]


def lists(rows):
    return [row.tolist() for row in rows]


def partition(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in labels}


@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ("cracking eggs", PseudoParse("crack", None, None, ("egg",), ("egg",))),
        (
            "the waiter brought a menu",
            PseudoParse("bring", None, "waiter", ("menu",), ("waiter", "menu")),
        ),
        (
            "turn on the coffee maker",
            PseudoParse("turn", "on", None, ("coffee", "maker"), ("maker",)),
        ),
        ("the kitchen", PseudoParse(None, None, None, ("kitchen",), ("kitchen",))),
        ("qzx 洗う", PseudoParse(None, None, None, (), ())),
    ],
)
def test_pseudo_parse(wording, expected):
    assert pseudo_parse(wording, load_wordnet()) == expected


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("buy a car", "purchase an automobile", 1),
        ("buy a car", "buy", 1),
        ("buy a car", "buy an onion", 0.5 / 0.9),
        ("get a car", "get an onion", 0.3 / 0.7),
        ("buy a car", "buy an ambulance", (0.5 + 0.4 * 0.5) / 0.9),
        ("buy a car", "buy a motorcycle", (0.5 + 0.4 * 0.2) / 0.9),
        ("buy a car", "buy an accelerator", (0.5 + 0.4 * 0.3) / 0.9),
        ("waiter buys a car", "onion buys a car", 0.9),
        ("sneeze", "the kitchen", 0),
        ("qzx", "xqz", 0),
    ],
)
def test_semantic_similarity(first, second, expected):
    similarity = semantic_similarity([first, second], load_wordnet())
    assert similarity == pytest.approx(np.array([[1, expected], [expected, 1]]))


def test_phrasal_verbs_are_told_apart():
    assert semantic_similarity(["switch on", "switch off"], load_wordnet())[0, 1] < 1


def test_levenshtein_similarity_is_per_character():
    assert levenshtein_similarity(["kitten", "sitting"])[0, 1] == pytest.approx(1 - 3 / 7)


def test_alignment_cost_sums_gaps_and_pairs():
    costs = np.array([[0, 0.1, 0.2], [0.1, 0, 0.4], [0.2, 0.4, 0]])
    alignment = np.array([[0, 1, 2], [GAP, 1, GAP], [2, GAP, 0]])
    assert alignment_cost(alignment, costs, 5) == pytest.approx(3 * 5 + 0.7 + 0.2)


@pytest.mark.parametrize("seed", range(10))
def test_two_sequences_get_their_cheapest_alignment(seed):
    costs = np.random.default_rng(seed).random((9, 9))
    costs = (costs + costs.T) / 2
    first, second = range(4), range(4, 9)
    cheapest = min(
        costs[list(mine), list(theirs)].sum() + 0.25 * (9 - 2 * size)
        for size in range(5)
        for mine in combinations(first, size)
        for theirs in combinations(second, size)
    )
    alignment = low_cost_alignment(arrays(first, second), costs, 0.25)
    assert alignment_cost(alignment, costs, 0.25) == pytest.approx(cheapest)


def test_alignment_keeps_each_sequence_in_its_column():
    alignment = low_cost_alignment(arrays([1, 2], [0, 2], [0, 1, 2]), 1 - np.eye(3), 0.4)
    assert alignment.tolist() == [[GAP, 0, 0], [1, GAP, 1], [2, 2, 2]]


def test_an_edge_needs_direct_precedence_wherever_both_nodes_occur():
    assert edge_rule(arrays([0, 1, 2], [0, 2], [0, 3])) == {(0, 1), (1, 2), (0, 3)}


def test_pruning_a_node_joins_its_neighbours():
    pruned = prune(arrays([0, 1, 2], *[[0, 2]] * 4))
    assert pruned[0].tolist() == [0, UNASSIGNED, 2]
    assert edge_rule(pruned) == {(0, 2)}


@pytest.mark.parametrize("seed", range(10))
def test_cut_clustering_agrees_with_a_minimum_cut_tree(seed):
    random = np.random.default_rng(seed)
    upper = np.triu(random.integers(1, 1000, (12, 12)) * (random.random((12, 12)) < 0.25), 1)
    graph = nx.from_numpy_array(upper, edge_attr="capacity")
    graph.add_edges_from([(node, "sink") for node in range(12)], capacity=211)
    tree = nx.gomory_hu_tree(graph)
    tree.remove_node("sink")
    expected = set(map(frozenset, nx.connected_components(tree)))
    assert partition(cut_clustering((upper + upper.T) / 1000, 0.211)) == expected


@pytest.mark.parametrize(
    ("edges", "shared", "expected"),
    [
        (["pu", "pv", "ux", "vy"], False, True),
        (["pu", "uv", "vx", "vy"], False, True),
        (["pu", "qv", "ux", "vx", "vy"], False, True),
        (["ux", "vy"], False, True),
        (["pu", "qv", "ux", "vy"], False, False),
        (["pu", "qv", "vy"], False, False),
        (["pu", "pv"], True, False),
    ],
)
def test_structural_constraint(edges, shared, expected):
    graph = nx.DiGraph([tuple(edge) for edge in edges])
    graph.nodes["u"]["sequences"] = {0, 1}
    graph.nodes["v"]["sequences"] = {1, 2} if shared else {2, 3}
    assert structural_constraint(graph, "u", "v") is expected


@pytest.mark.parametrize(
    ("alike", "events", "edges"),
    [
        (0.9, [[0, 1, 3], [0, 1, 3]], {(0, 1), (1, 3)}),
        (0.1, [[0, 1, 3], [0, 2, 3]], {(0, 1), (0, 2), (1, 3), (2, 3)}),
    ],
)
def test_sibling_nodes_merge_only_when_they_cluster_together(alike, events, edges):
    nodes = arrays([0, 1, 3], [0, 2, 3])
    similarity = np.eye(4)
    similarity[1, 2] = similarity[2, 1] = alike
    merged = merge_nodes(nodes, edge_rule(nodes), nodes, similarity, alpha=0.45)
    assert (lists(merged.events), merged.edges) == (events, edges)


def test_regneri_finds_the_script_and_prunes_the_stray_step():
    grouping = regneri(corpus_of(POSTING), None)
    write, seal, buy, mail = chain = grouping.events[0].tolist()
    assert lists(grouping.events[1:]) == [
        [write, seal, buy, mail],
        [write, buy, mail],
        [write, seal, UNASSIGNED, buy, mail],
        [write, seal, mail],
    ]
    assert grouping.edges == set(pairwise(chain))


def test_only_alignment_tells_equal_wordings_apart_by_their_place():
    corpus = corpus_of([["wait", "eat soup", "wait"]] * 5)
    assert len(set(regneri(corpus, None).events[0])) == 3
    assert len(set(clustering(corpus, None).events[0])) == 2


def test_the_clustering_baseline_links_no_steps_of_one_sequence():
    weights = similarity_graph(corpus_of([["buy", "purchase"], ["buy"]]))
    assert weights.tolist() == [[0, 0, 1], [0, 0, 1], [1, 1, 0]]


def test_density_and_distance_is_modularity():
    graph = nx.barbell_graph(3, 0)
    score = density_and_distance(nx.to_numpy_array(graph), np.array([0, 0, 0, 1, 1, 1]))
    assert score == pytest.approx(6 / 7 - 1 / 2)


@every_method
@pytest.mark.parametrize("copies", [1, 2, 8])
@pytest.mark.parametrize("steps", [POSTING[0], ["sneeze"], ["qzx", "洗う", "???"]])
def test_copies_of_one_sequence_give_its_chain(method, copies, steps):
    grouping = method(corpus_of([steps] * copies), None)
    chain = grouping.events[0].tolist()
    assert len(set(chain) - {UNASSIGNED}) == len(steps)
    assert lists(grouping.events) == [chain] * copies
    assert set(nx.transitive_reduction(nx.DiGraph(grouping.edges)).edges) == set(pairwise(chain))


@every_method
def test_sequences_with_nothing_in_common_keep_their_steps(method):
    grouping = method(corpus_of([[letter * 3] for letter in "qzvkj"]), None)
    assert len(set(np.concatenate(grouping.events)) - {UNASSIGNED}) == 5


@pytest.mark.parametrize("method", [regneri, levenshtein])
def test_finer_granularity_pairs_fewer_steps(method):
    corpus = corpus_of([*POSTING, ["write a note", "seal the parcel", "buy a ticket", "mail it"]])

    def paired(granularity):
        events = np.concatenate(method(corpus, None, granularity).events)
        return (np.bincount(events[events != UNASSIGNED]) ** 2).sum()

    assert paired(-1) >= paired(0) >= paired(1)
    assert paired(-1) > paired(1)


def test_finer_granularity_cuts_the_weak_link_between_clusters():
    # Each verb is a synonym of the next only.
    corpus = corpus_of([["fetch"]] * 10 + [["get"], ["grow"]] + [["farm"]] * 10)
    counts = [len(set(np.concatenate(clustering(corpus, None, g).events))) for g in (-1, 1)]
    assert counts[0] < counts[1]


@every_method
@pytest.mark.parametrize(("steps", "sequences"), [(50, 100), (2, 501)])
def test_too_large_a_scenario_is_refused(method, steps, sequences):
    with pytest.raises(InputError, match=f"at most .* has {steps * sequences:,} in {sequences}"):
        method(corpus_of([["sit"] * steps] * sequences), None)


def test_wordnet_answers_many_threads_at_once():
    wordnet = load_wordnet()
    nouns = ["line", "head", "point", "case", "field", "form", "base", "charge"] * 4
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda noun: wordnet.senses(noun, NOUN), nouns))
    wordnet.senses.cache_clear()
    assert together == [wordnet.senses(noun, NOUN) for noun in nouns]
    assert len(together[0].own) == 30


@pytest.mark.parametrize(
    ("removal", "advice"),
    [
        ("import sys; sys.modules['nltk'] = None", "pip install 'scriptkb[train]'"),
        ("import nltk; nltk.data.path.clear()", "python -m nltk.downloader wordnet"),
    ],
)
def test_a_missing_part_names_its_install_command(removal, advice, tmp_path):
    program = f"{removal}; from kb.papers.wordnet import load_wordnet; load_wordnet()"
    environment = {**os.environ, "WNSEARCHDIR": str(tmp_path)}
    run = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, text=True
    )
    assert "SetupError" in run.stderr
    assert advice in run.stderr
