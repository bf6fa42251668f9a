"""Cypher that starts from a phrase, and queries that were written for Neo4j."""

import json
import re

import neo4j as driver
import pytest

from kb import InputError, NotFoundError, QueryError
from kb.store.dialect import FUNCTIONS
from kb.store.guard import read_only
from tests.helpers import BUS, ROOT, call_kb, labels, run_on_neo4j
from tests.serving import serving

EARLIER = "MATCH (e:Event)-[:BEFORE]->(:Event {id: $paying}) RETURN e.id AS id ORDER BY id"
PAYING = {"paying": "pay the bus fare"}
EDGE = "MATCH (a:Event)-[r:PRECEDES]->(b:Event) WITH *, 1 AS x, 'true' AS text, [1, 2] AS list "


def test_a_phrase_binds_its_event(either_examples):
    wanted = either_examples.before(PAYING["paying"], BUS)
    result = either_examples.cypher(EARLIER, events=PAYING)
    assert {row["id"] for row in result.rows} >= {event.id for event in wanted.events} != set()
    (event,) = result.bound.events
    assert (result.bound.scenario, event.name, event.id) == (BUS, "paying", wanted.match.id)


def test_the_command_and_the_service_bind_too(examples, examples_file):
    rows = examples.cypher(EARLIER, events=PAYING, scenario=BUS).rows
    given = "cypher", EARLIER, "--event", "paying=pay the bus fare", "--db", examples_file
    assert json.loads(call_kb(*given, "--json").stdout)["rows"] == rows
    assert "$paying is" in call_kb(*given).stderr
    with serving(examples_file, "--allow-cypher") as client:
        asked = {"query": EARLIER, "events": PAYING, "scenario": BUS}
        assert client.post("/v1/cypher", json=asked).json()["rows"] == rows
        unknown = client.post("/v1/cypher", json=asked | {"events": {"paying": "knead the dough"}})
    assert (unknown.status_code, len(unknown.json()["nearest"])) == (404, 3)


def test_a_phrase_that_cannot_be_bound_is_an_error(examples):
    with pytest.raises(NotFoundError, match="knead the dough"):
        examples.cypher(EARLIER, events={"paying": "knead the dough"}, scenario=BUS)
    with pytest.raises(InputError, match="both"):
        examples.cypher(EARLIER, {"paying": "x"}, events=PAYING)
    with pytest.raises(InputError):
        examples.cypher(EARLIER, events={"paying": " "})
    with pytest.raises(InputError):
        examples.cypher(EARLIER, scenario=BUS)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        *FUNCTIONS.items(),
        ("a {.label}", "{label: a.label}"),
        (
            "[n IN list WHERE n > 1 | n + 1]",
            "list_transform(list_filter(list, n -> n > 1), n -> n + 1)",
        ),
        ("EXISTS { (a)-[:BEFORE]->(:Event) }", "EXISTS { MATCH (a)-[:BEFORE]->(:Event) }"),
        ("1 = 1 AND a:Event", "label(a) = 'Event'"),
        ("round(x)", "round(x, 0)"),
        ("substring(text, 1)", "substring(text, 1, 3)"),
        ("list[0]", "list[1]"),
    ],
)
def test_a_refused_expression_names_an_equivalent_that_runs(examples, theirs, ours):
    with pytest.raises(QueryError, match=re.escape(ours)):
        examples.cypher(f"{EDGE} RETURN {theirs} AS value LIMIT 1")
    assert examples.cypher(f"{EDGE} RETURN {ours} AS value LIMIT 1").rows


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("p = shortestPath((a)-[:PRECEDES*]->(b))", "p = (a)-[:PRECEDES* SHORTEST]->(b)"),
        ("p = allShortestPaths((a)-[:PRECEDES*]->(b))", "p = (a)-[:PRECEDES* ALL SHORTEST]->(b)"),
        ("p = (a)-[:PRECEDES]->{1,3}(b)", "-[:PRECEDES*1..3]->"),
    ],
)
def test_a_refused_path_names_an_equivalent_that_runs(examples, theirs, ours):
    query = "MATCH (a:Event {id: $a}), (b:Event {id: $b}) MATCH %s RETURN length(p) AS n"
    edge = examples.show(BUS).precedes[0]
    ends = {"a": edge.source, "b": edge.target}
    with pytest.raises(QueryError, match=re.escape(ours)):
        examples.cypher(query % theirs, ends)
    pattern = ours if ours.startswith("p") else f"p = (a){ours}(b)"
    assert examples.cypher(query % pattern, ends).rows == [{"n": 1}]


def test_an_idiom_within_a_string_gets_no_advice(examples):
    with pytest.raises(QueryError) as refused:
        examples.cypher("MATCH (e:Event {label: 'type(r) {.x}'})-[:NEXT]->(:Event) RETURN e.nope")
    assert "Neo4j" not in str(refused.value)


@pytest.mark.parametrize(
    "query",
    [
        "CYPHER 25 MATCH (e:Event) FILTER e.support > 1 LET n = e.support RETURN n NEXT RETURN n",
        "LET list = coll.remove(coll.insert([1], 0, 2), 1) RETURN string.join(['a'], '')",
        "FOR n IN [1, 2] RETURN ALL n",
        "WHEN true THEN { RETURN 1 AS n } ELSE { RETURN 2 AS n }",
        "{ RETURN 1 AS n UNION RETURN 2 AS n } UNION ALL RETURN 3 AS n",
        "MATCH REPEATABLE ELEMENTS (a:$($label))-->{1,2}(b) WHERE a.label CONTAINS'x' FINISH",
    ],
)
def test_the_guard_passes_cypher_25_that_reads(query):
    assert read_only(query) == query


@pytest.mark.parametrize(
    "query",
    [
        "CYPHER 25 INSERT (:Event)",
        "CYPHER 25 CHECKPOINT",
        "WHEN true THEN CREATE (:Event)",
        "{ USE other MATCH (n) RETURN n }",
        "RETURN 1 AS n NEXT CALL db.labels()",
        "LET x = apoc.coll.sort([1]) RETURN x",
        "RETURN s'{apoc.version()}'",
    ],
)
def test_the_guard_refuses_cypher_25_that_does_more(query):
    with pytest.raises(QueryError, match="is refused"):
        read_only(query)


@pytest.mark.parametrize("examples_db", ["neo4j"], indirect=True)
def test_any_neo4j_client_can_start_from_a_phrase(examples_db, neo4j, examples):
    page = (ROOT / "docs" / "neo4j.md").read_text()
    (recipe,) = re.findall(r"```cypher neo4j\n(.*?)```", page, re.DOTALL)
    own = "(:Step {mine: 1, text: 'pay fare'}), (:Scenario {mine: 1, name: $long})"
    with driver.GraphDatabase.driver(neo4j.uri, auth=(neo4j.username, neo4j.password)) as client:
        run = client.execute_query
        run(f"CREATE {own}", long="a very long name " * 5000)
        run("CALL db.index.fulltext.awaitEventuallyConsistentIndexRefresh()")
        for phrase in "pay fare", 'PAY (the "fare AND /\\':
            found = [row["label"] for row in run(recipe, phrase=phrase).records]
            assert found == labels(examples.before("pay the fare", BUS))
        assert run(recipe, phrase="?").records == []
        steps = "CALL db.index.fulltext.queryNodes('scriptkb_step_text', 'fare') YIELD node"
        assert run(f"{steps} WHERE node.mine = 1 RETURN node").records == []
        by_name = run("EXPLAIN MATCH (s:ScriptkbScenario {name: $name}) RETURN s", name=BUS)
        assert "NodeIndexSeek" in str(by_name.summary.plan)
        run("MATCH (n {mine: 1}) DELETE n")
    run_on_neo4j(neo4j, "CREATE CONSTRAINT mine FOR (n:Scenario) REQUIRE n.name IS UNIQUE")
    run_on_neo4j(neo4j, "DROP CONSTRAINT mine")
