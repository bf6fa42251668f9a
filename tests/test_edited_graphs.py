"""The graph is the truth: answers follow what an owner does to it with Cypher."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import ladybug
import pytest

from kb import InputError, KnowledgeBase
from kb.store.embedded import shelves
from kb.store.store import Store
from tests.helpers import BUS, EXAMPLES, everything, labels, run_on_neo4j

PAY, BOARD, WAIT = "pay the fare", "get on the bus", "wait for the bus"
STEPS = [WAIT, "board the bus", PAY, "sit down", "get off"]
QUESTIONS = [
    *({"op": op, "event": PAY} for op in ("match", "before", "after", "participants")),
    {"op": "before", "event": "get off", "direct": True},
    *({"op": op, "first": WAIT, "second": PAY} for op in ("order", "same", "explain", "between")),
    {"op": "order", "first": "hop onto the bus", "second": BOARD},
    *({"op": op, "steps": STEPS} for op in ("next", "missing", "check", "sort")),
    {"op": "typical"},
    {"op": "sample", "count": 5},
    {"op": "read", "text": "I waited for the bus. I got on and paid the fare."},
    {"op": "ask", "question": "Do I sit down before paying the fare?"},
]


@pytest.fixture(scope="module")
def bus_dump(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bus")
    with KnowledgeBase(folder / "bus.kb") as kb:
        kb.ingest(EXAMPLES / "riding-a-bus.jsonl")
        kb.induce()
        return kb.dump(folder / "bus.jsonl").path


@pytest.fixture
def bus(kb, db, examples_file, bus_dump):
    if "://" in db:
        kb.restore(bus_dump)
    else:
        shutil.copy(examples_file, db)
    return kb


@pytest.fixture
def edit(db, bus, request):
    """Run Cypher as an owner does, past scriptkb."""

    def run(query):
        bus.close()
        if "://" in db:
            run_on_neo4j(request.getfixturevalue("neo4j"), query)
        else:
            with ladybug.Database(db) as database, ladybug.Connection(database) as connection:
                connection.execute(query)

    return run


def answers(kb):
    return [kb.answer(question | {"scenario": BUS}) for question in QUESTIONS]


def graph_rows(kb):
    return {query: rows for query, rows in everything(kb).items() if ":Model" not in query}


def event(label, name="e"):
    return f"({name}:Event {{label: '{label}'}})"


def test_a_deleted_event_is_matched_no_more_and_induce_brings_it_back(bus, edit):
    original = bus.show(BUS)
    edit(f"MATCH {event(PAY)} DETACH DELETE e")
    assert bus.before(PAY, BUS).match is None
    assert bus.before("board the bus", BUS).match.label == BOARD
    assert bus.order(WAIT, "sit down", BUS).relation == "before"
    assert PAY not in labels(bus.next([WAIT, BOARD], BUS)) + labels(bus.typical(BUS))
    [report] = bus.induce(BUS).scenarios
    assert report.events == len(original.events)
    assert any("edited" in warning for warning in report.warnings)
    assert bus.show(BUS) == original
    assert not bus.induce(BUS).scenarios[0].warnings


def test_a_wording_that_one_writer_used_goes_with_its_event(bus, edit):
    said = bus.match(PAY, BUS).events[0].wordings
    for deleted in PAY, WAIT:  # the second rebuild starts from the first one's index
        edit(f"MATCH {event(deleted)} DETACH DELETE e")
        assert [text for text in said if bus.before(text, BUS).match] == []


def test_a_new_label_is_shown_and_matched(bus, edit):
    edit(f"MATCH {event(PAY)} SET e.label = 'settle up'")
    assert bus.before("settle up", BUS).match.label == "settle up"
    assert bus.before(PAY, BUS).match.label == "settle up"
    assert "edited" in bus.relabel(BUS, BOARD, "board").warnings[0]


def test_steps_that_are_linked_to_another_event_mean_that_event(bus, edit):
    assert bus.same("board the bus", BOARD, BUS).same
    edit(
        f"MATCH (t:Step)-[p:PARAPHRASE_OF]->(:Event), {event(PAY)} "
        "WHERE p.wording = 'board the bus' DELETE p CREATE (t)-[:PARAPHRASE_OF]->(e)"
    )
    assert bus.before("board the bus", BUS).match.label == PAY


def test_a_reversed_edge_decides_order_and_sorting(bus, edit):
    edit(
        f"MATCH {event(BOARD, 'a')}-[r:BEFORE]->{event(PAY, 'b')} DELETE r "
        "CREATE (b)-[:BEFORE]->(a)"
    )
    assert PAY in labels(bus.before(BOARD, BUS))
    order = bus.order(PAY, BOARD, BUS)
    assert (order.relation, order.probability) == ("before", 1)
    assert bus.sort([BOARD, PAY], BUS).steps == [PAY, BOARD]


@pytest.mark.parametrize(
    "query",
    [
        f"MATCH {event(PAY)}<-[r:HAS_EVENT]-() DELETE r",
        f"MATCH {event(PAY)}<-[r:PARAPHRASE_OF]-() DELETE r",
        f"MATCH {event(PAY)} SET e.position = 0.0, e.support = 0, e.label = NULL",
        f"MATCH {event(PAY, 'a')}, {event(WAIT, 'b')} "
        "CREATE (a)-[:BEFORE]->(b), (a)-[:PRECEDES]->(b), (a)-[:ALTERNATIVE_TO]->(b)",
        "MATCH (t:Step {slot: 2}) DETACH DELETE t",
        "MATCH (q:Sequence {key: 'bus-03'}) DETACH DELETE q",
        "MATCH (e:Event) DETACH DELETE e",
        "MATCH ()-[r:PARAPHRASE_OF]->() DELETE r",
    ],
    ids="unlinked unworded blanked cycle steps sequence no-events no-links".split(),
)
def test_every_question_is_answered_after_an_edit_and_induce_mends_the_graph(bus, edit, query):
    edit(query)
    answers(bus)
    bus.show(BUS)
    [report] = bus.induce(BUS).scenarios
    graph = bus.show(BUS)
    assert (report.events, report.edges) == (len(graph.events), len(graph.precedes))
    assert bus.order(WAIT, "get off", BUS).relation == "before"
    assert not bus.induce(BUS).scenarios[0].warnings


@pytest.mark.parametrize("query", ["DELETE m", "SET m.made_from = 'another graph'"])
def test_a_lost_index_is_rebuilt_with_the_same_graph_and_answers(bus, edit, query):
    stored, expected = graph_rows(bus), answers(bus)
    edit(f"MATCH (m:Model) {query}")
    assert bus.before("hand over the fare").scenario == BUS
    assert answers(bus) == expected
    for scenario in bus.scenarios().scenarios:
        bus.typical(scenario.name)
    indexes = "MATCH (m:Model) WHERE m.made_from <> 'another graph' RETURN m.id, m.digest"
    assert len(bus.cypher(indexes).rows) == len(bus.scenarios().scenarios)
    assert graph_rows(bus) == stored


def test_an_index_that_has_lost_its_arrays_is_rebuilt_to_find_a_scenario(bus, edit):
    expected = bus.before("hand over the fare")
    emptied = (f"m.{name} = NULL" for name in ["centroids", "data", *shelves.COLUMNS])
    edit(f"MATCH (m:Model) SET {', '.join(emptied)}")
    assert bus.before("hand over the fare") == expected


@pytest.mark.parametrize(
    "deleted", ["Scenario", "Sequence", "Scenario,Model,Event", "Sequence,Step {slot: 1}"]
)
def test_what_was_deleted_can_be_ingested_again(bus, edit, deleted):
    original = labels(bus.show(BUS))
    for pattern in deleted.split(","):
        edit(f"MATCH (n:{pattern}) DETACH DELETE n")
    assert bus.ingest(EXAMPLES / "riding-a-bus.jsonl").added == 20
    [report] = bus.induce(BUS).scenarios
    assert labels(bus.show(BUS)) == original
    assert len(bus.show(BUS).precedes) == report.edges


def test_removing_a_scenario_takes_the_participants_of_a_deleted_event_too(bus, edit):
    edit(f"MATCH {event(PAY)} DETACH DELETE e")
    for scenario in bus.scenarios().scenarios:
        bus.remove(scenario.name)
    assert not any(everything(bus).values())


def test_events_whose_steps_are_swapped_swap_their_meanings(bus, edit):
    bus.add("soup", [["chop leeks", "stir the pot", "serve"]] * 3)
    bus.induce()
    edit("MATCH (t:Step {text: 'chop leeks'})-[r:PARAPHRASE_OF]->() DELETE r")
    edit("MATCH (t:Step {text: 'stir the pot'})-[r:PARAPHRASE_OF]->() DELETE r")
    for old, new, text in ("chop leeks", "A", "stir the pot"), ("stir the pot", "B", "chop leeks"):
        edit(f"MATCH {event(old)} SET e.label = '{new}'")
        edit(f"MATCH {event(new)}, (t:Step {{text: '{text}'}}) CREATE (t)-[:PARAPHRASE_OF]->(e)")
    assert bus.match("chop leeks", "soup").events[0].label == "B"


def test_an_event_without_steps_takes_no_correction(bus, edit):
    edit(f"MATCH {event(PAY)}<-[r:PARAPHRASE_OF]-() DELETE r")
    with pytest.raises(InputError, match="no steps"):
        bus.move(BUS, ["sit down"], to=PAY)
    assert not bus.corrections(BUS).corrections


def test_a_question_waits_for_nobody_to_store_its_index(bus, db, edit):
    def indexes():
        return len(bus.cypher("MATCH (m:Model) RETURN m.id").rows)

    edit("MATCH (m:Model) DELETE m")
    with closing(Store(db)) as other, ThreadPoolExecutor() as pool:
        # Readers share the embedded store with readers, and Neo4j with a writer too.
        hold = other.read if other.is_embedded else other.write
        assert hold(lambda: pool.submit(bus.before, PAY, BUS).result(timeout=60)).events
    assert indexes() == 0
    assert bus.before(PAY, BUS).events
    assert indexes() == 1


def test_removing_sequences_is_not_taken_for_an_edit(bus):
    bus.remove(BUS, ["bus-03"])
    assert bus.before(PAY, BUS).events
    assert not bus.induce().scenarios[0].warnings
