"""Raw Cypher reads the graph, on either store, and does nothing else."""

import json
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from kb import InputError, KnowledgeBase, QueryError
from kb.store.guard import read_only
from tests.helpers import everything, run_kb

SLOW = (
    "MATCH (a:Step), (b:Step), (c:Step), (d:Step) "
    "WHERE size(a.text + b.text + c.text + d.text) < 0 RETURN count(*) AS n"
)


@pytest.fixture
def web():
    """A loopback server that offers a table, and notes who asks for it."""
    asked = []

    class Table(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"a\n1\n")

    with HTTPServer(("127.0.0.1", 0), Table) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/table.csv", asked
        server.shutdown()


def test_writes_are_refused(either_examples):
    before = everything(either_examples)
    for query in (
        "CREATE (:Scenario {id: 'x', name: 'x'})",
        "MATCH (e:Event) SET e.label = 'x'",
        "match (e:Event) /* why */ detach\u00a0delete e",
        "MATCH (e:Event) WITH e LIMIT 1 MERGE (:Scenario {id: 'x'})",
        "MATCH (e:Event) REMOVE e.label",
        "RETURN 1; MATCH (e:Event) DETACH DELETE e",
        "DROP TABLE Event",
        # These two pass for variables, so it is the engine that refuses them.
        "MATCH (skip:Event) SET skip.label = 'x'",
        "MATCH (skip:Event) DETACH DELETE skip",
    ):
        with pytest.raises(QueryError):
            either_examples.cypher(query)
    assert everything(either_examples) == before


def test_files_extensions_and_the_network_are_out_of_reach(either_examples, tmp_path, web):
    url, asked = web
    table, written = tmp_path / "table.csv", tmp_path / "written"
    table.write_text("a\n1\n")
    for query in (
        f"LOAD FROM '{table}' RETURN *",
        f"WITH 1 AS x LOAD FROM '{table}' RETURN *",
        f"UNWIND [1] AS x LOAD WITH HEADERS (a INT64) FROM '{table}' RETURN *",
        f"WITH 1 AS x load/**/from '{table}' RETURN *",
        f"LOAD CSV FROM '{table.as_uri()}' AS row RETURN row",
        f"WITH 1 AS x LOAD CSV FROM '{url}' AS row RETURN row",
        f"WITH 'it\\'s' AS x // '\nLOAD\u2003CSV FROM '{url}' AS row RETURN row",
        f"CALL {{ LOAD CSV FROM '{url}' AS row RETURN row }} RETURN row",
        f"COPY (MATCH (e:Event) RETURN e.id) TO '{written}.csv'",
        f"EXPORT DATABASE '{written}'",
        f"ATTACH '{table}' AS other (dbtype lbug)",
        f"LOAD EXTENSION '{table}'",
        f"CALL read_csv_serial('{table}') RETURN *",
        f"RETURN apoc.load.json('{url}')",
        f"RETURN `apoc.load.json`('{url}')",
        f"RETURN `apoc` . load.json ('{url}')",
        "CALL db.labels()",
        "WITH 1 AS x SHOW SETTINGS",
    ):
        with pytest.raises(QueryError, match="is refused"):
            either_examples.cypher(query)
    for disguised in "\\u004cOAD CSV", "LOAD C\u017fV", "LO\u200bAD CSV", "' LOAD CSV":
        with pytest.raises(QueryError):
            either_examples.cypher(f"WITH 1 AS x {disguised} FROM '{url}' AS row RETURN row")
    assert not asked
    assert list(tmp_path.iterdir()) == [table]


@pytest.mark.parametrize(
    ("query", "row"),
    [
        ("RETURN 'CREATE (x); LOAD CSV FROM' AS a", {"a": "CREATE (x); LOAD CSV FROM"}),
        ('RETURN "it\'s // not DELETE me" AS a;', {"a": "it's // not DELETE me"}),
        ("RETURN 'a\\' SET b' AS a // DROP it", {"a": "a' SET b"}),
        ("RETURN 1 AS `delete it`", {"delete it": 1}),
        ("WITH {load: 1, remove: 2} AS m RETURN m.load + m.remove AS created", {"created": 3}),
        ("WITH 1 AS load WITH load AS use RETURN use AS a ORDER BY use DESC", {"a": 1}),
        ("RETURN $remove AS a", {"a": "CALL x()"}),
    ],
)
def test_a_keyword_that_is_only_a_word_is_not_refused(either_examples, query, row):
    parameters = {"remove": "CALL x()"} if "$" in query else {}
    assert either_examples.cypher(query, parameters).rows == [row]


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (e:Create) WHERE e.set IS NULL AND e.call = 1 RETURN e.delete AS merge, e.load",
        "WITH 1 AS set, 2 AS call WHERE set IN [1] RETURN set AS a, call ORDER BY set LIMIT 1",
        "RETURN date.truncate('year', date()), [1, 2][0..size([1])]",
    ],
)
def test_the_guard_passes_names_that_only_neo4j_allows(query):
    assert read_only(query) == query


def test_a_slow_query_is_stopped_and_the_next_one_runs(either_examples):
    with pytest.raises(QueryError, match=r"timed out after 0\.2 s"):
        either_examples.cypher(SLOW, timeout=0.2)
    assert either_examples.cypher("RETURN 1 AS one").rows == [{"one": 1}]


@pytest.mark.parametrize(
    ("query", "timeout", "cause"),
    [
        ("RETURN date('99999-01-01')", 10, "crashed|converted"),
        ("UNWIND range(1, 300000000) AS n RETURN sum(n)", 600, "memory"),
        ("RETURN levenshtein(repeat('a', 900000), repeat('b', 900000))", 0.1, "timed out"),
    ],
)
def test_a_runaway_query_ends_without_its_caller(examples, query, timeout, cause):
    with pytest.raises(QueryError, match=cause):
        examples.cypher(query, timeout=timeout)
    assert examples.cypher("RETURN 1 AS one").rows == [{"one": 1}]


def test_a_script_needs_no_main_guard_and_may_change_folder(examples_file, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, kb\n"
        f"scripts = kb.KnowledgeBase({examples_file.name!r})\n"
        "os.chdir('/')\n"
        "print('once', scripts.cypher('RETURN 1 AS one').rows)\n"
    )
    printed = subprocess.check_output([sys.executable, script], cwd=examples_file.parent, text=True)
    assert printed == "once [{'one': 1}]\n"


@pytest.mark.parametrize("value", [lambda: 1, object(), 10**50])
def test_a_parameter_that_is_no_plain_value_is_refused(either_examples, value):
    with pytest.raises(QueryError):
        either_examples.cypher("RETURN $x AS x", {"x": value})


def test_rows_are_limited(either_examples):
    query = "UNWIND range(1, 5) AS n RETURN n"
    cut, whole = either_examples.cypher(query, limit=4), either_examples.cypher(query, limit=5)
    assert (len(cut.rows), cut.truncated, len(whole.rows), whole.truncated) == (4, True, 5, False)
    with pytest.raises(InputError):
        either_examples.cypher(query, limit=0)


def test_order_by_and_limit_hold_inside_a_query(either_examples):
    rows = either_examples.cypher("MATCH (e:Event) RETURN e.position AS p").rows
    query = (
        "MATCH (e:Event) WITH e ORDER BY e.position DESC LIMIT 9 RETURN collect(e.position) AS p"
    )
    last = sorted((row["p"] for row in rows), reverse=True)[:9]
    assert either_examples.cypher(query).rows == [{"p": last}]


def test_both_stores_give_equal_rows(either_examples, examples_file):
    with KnowledgeBase(examples_file) as embedded:
        for query in (
            "MATCH (s:Scenario)-[:HAS_EVENT]->(e) RETURN s.name, count(e) AS n ORDER BY s.name",
            "MATCH (e:Event) RETURN e ORDER BY e.id",
            "MATCH (a:Event)-[r:PRECEDES]->(b:Event) RETURN a.id, r, b.id ORDER BY a.id, b.id",
            "MATCH p = (a:Event)-[:PRECEDES]->(b:Event) RETURN p ORDER BY a.id, b.id LIMIT 5",
        ):
            rows = either_examples.cypher(query).rows
            assert len(rows) > 3
            assert rows == embedded.cypher(query).rows
    assert [len(rows[0]["p"][part]) for part in ("nodes", "relationships")] == [2, 1]


def test_the_command_takes_parameters(examples_file):
    query = "RETURN $n + 1 AS n, $text AS text"
    given = "--param", "n=1", "--param", "text=a b"
    done = run_kb("cypher", query, *given, "--db", examples_file, "--json")
    assert json.loads(done.stdout)["rows"] == [{"n": 2, "text": "a b"}]


def test_json_spells_bytes_durations_and_keys_as_the_first_release_did(examples_file):
    query = r"RETURN BLOB('\\xFF\\xFE') AS b, interval('400 days') AS d, map([true], [1]) AS m"
    done = run_kb("cypher", query, "--db", examples_file, "--json")
    rows = [{"b": "__4=", "d": "P1Y35D", "m": {"true": 1}}]
    assert json.loads(done.stdout) == {"rows": rows, "truncated": False, "bound": None}
