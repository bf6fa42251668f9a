"""Properties of every graph, and the formulas behind them against brute force."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kb.graph import Scenario
from kb.induction.alignment import match_probabilities
from kb.induction.pipeline import induce_graph
from kb.induction.task import Task
from kb.partial_orders import closure
from tests.helpers import induced

STEPS = [
    *["wait", "get on the bus", "board", "pay the fare", "pay", "do not pay", "sit down"],
    *["take a seat and read", "ring the bell", "get off the bus", "exit", "?", "买票"],
]
corpora = st.lists(
    st.lists(st.sampled_from(STEPS), min_size=1, max_size=7), min_size=1, max_size=14
)


def check_order(events, before, precedes, alternatives):
    graph = nx.DiGraph(precedes)
    assert nx.is_directed_acyclic_graph(graph)
    assert set(nx.transitive_closure(graph).edges) == before
    assert set(nx.transitive_reduction(graph).edges) == precedes
    assert all(events[a] < events[b] for a, b in before)
    assert not before & alternatives


@settings(max_examples=120, deadline=None, derandomize=True)
@given(corpora)
def test_precedes_is_acyclic_and_before_is_its_closure(sequences):
    graph = induce_graph(
        Task(Scenario("s", "s"), {str(n): tuple(s) for n, s in enumerate(sequences)})
    )
    before, precedes, alternatives = (
        {(graph.number[link.source], graph.number[link.target]) for link in links}
        for links in (graph.before, graph.precedes, graph.alternatives)
    )
    check_order([event.position for event in graph.events], before, precedes, alternatives)
    counts = graph.index.counts
    assert not any(counts[b, a] > max(counts[a, b], 1) for a, b in before)
    assert all(0 <= event.position <= 1 and 0 < event.frequency <= 1 for event in graph.events)


@settings(
    max_examples=5,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(sequences=corpora)
def test_the_same_holds_of_the_stored_graph_as_it_grows(kb, sequences):
    graph = induced(kb, sequences)

    def pairs(link):
        rows = kb.cypher(f"MATCH (a)-[:{link}]->(b) RETURN a.id AS a, b.id AS b").rows
        assert len(rows) == len({(row["a"], row["b"]) for row in rows})
        return {(row["a"], row["b"]) for row in rows}

    positions = {event.id: event.position for event in graph.events}
    before = pairs("BEFORE")
    check_order(positions, before, pairs("PRECEDES"), pairs("ALTERNATIVE_TO"))
    asked = list(product(positions, repeat=2))
    answers = kb.batch({"op": "order", "first": a, "second": b} for a, b in asked)
    assert {
        pair for pair, a in zip(asked, answers, strict=True) if a.relation == "before"
    } == before


edges = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), max_size=25)


@settings(derandomize=True)
@given(edges, edges)
def test_closure_keeps_each_edge_that_it_can(candidates, forbidden):
    banned = np.zeros((7, 7), bool)
    expected = set()
    for pair in forbidden:
        banned[pair] = True
    for edge in candidates:
        tried = nx.DiGraph([*expected, edge])
        if nx.is_directed_acyclic_graph(tried):
            implied = set(nx.transitive_closure(tried).edges)
            expected = expected if implied & set(forbidden) else implied
    assert set(map(tuple, np.argwhere(closure(candidates, banned)).tolist())) == expected


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (3, 5), (6, 4)])
def test_match_probabilities_sum_over_all_monotone_matchings(rows, columns):
    gains = np.random.default_rng(0).uniform(-4, 6, (rows, columns))
    weights, expected, total = np.exp(gains), np.zeros((rows, columns)), 0
    for size in range(min(rows, columns) + 1):
        for i, j in product(combinations(range(rows), size), combinations(range(columns), size)):
            total += (weight := weights[list(i), list(j)].prod())
            expected[list(i), list(j)] += weight
    # The second sequence is shorter, so it is padded.
    sequences = [np.arange(rows), np.arange(1)]
    found = match_probabilities(gains, sequences, [np.arange(columns)])
    assert found[:rows] == pytest.approx(expected / total, abs=1e-6)
    assert found[rows] == pytest.approx(weights[0] / (1 + weights[0].sum()), abs=1e-6)


def test_long_identical_sequences_do_not_overflow():
    steps = [np.arange(500)]
    gains = 20 * np.eye(500) - 2
    assert match_probabilities(gains, steps, steps) == pytest.approx(np.eye(500), abs=1e-3)
