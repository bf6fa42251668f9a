"""What only Neo4j has: other people's data, a limit on transactions, accounts and outages."""

import gzip
import json
import re
import socket
import time
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count, groupby
from threading import Thread
from urllib.parse import urlsplit

import pytest
from neo4j import READ_ACCESS, WRITE_ACCESS, Driver, GraphDatabase
from neo4j.exceptions import SessionExpired

from kb import KnowledgeBase, NoStoreError, QueryError, StoreError
from kb.cypher import query
from kb.store.migrations import FORMAT
from kb.store.neo4j.bulk import in_bulk
from kb.store.neo4j.staging import Staging, is_change, plan
from kb.store.neo4j.views import View, in_view
from kb.store.schema import tables
from kb.store.store import Store
from tests.helpers import ROOT, induced, labels, run_kb, run_on_neo4j, write_sequences
from tests.neo4j_server import Unavailable, neo4j_server

TEA = [["boil water", "pour water", "drink tea"], ["boil the water", "add a teabag", "drink tea"]]
OLD_DUMP = ROOT / "tests" / "fixtures" / "formats" / "1-full" / "dump.jsonl.gz"
LABELS = [name for name, table in tables().items() if not table.is_link]
# Nodes that pass for scriptkb's as far as they can, some of them linked to scriptkb's.
ADD_OWN = """
MATCH (s:Scenario)-[:HAS_EVENT]->(e:Event {label: $label})
CREATE (own:Scenario {mine: 1, id: 'a', name: 'mine', stale: true}),
  (own)-[:HAS_SEQUENCE]->(:Sequence {mine: 1, id: 'b', key: '1', sources: ['x']})
    -[:HAS_STEP]->(:Step {mine: 1, id: 'b.1', slot: 1, text: 'mine'}),
  (own)-[:HAS_EVENT]->(m:Event {mine: 1, id: 'c', label: 'mine', position: 0.0}),
  (s)-[:HAS_EVENT]->(:Event {mine: 1, name: 'birthday'}),
  (m)-[:BEFORE]->(e), (e)-[:PRECEDES]->(m), (:Model {mine: 1, id: 'a', data: 'd'}),
  (e)-[:INVOLVES]->(:Participant {mine: 1, id: 'e', label: 'me'})
"""
OWN_NODES = "MATCH (n {mine: 1}) RETURN labels(n), n ORDER BY elementId(n)"
OWN_LINKS = "MATCH ({mine: 1})-[r]-() RETURN DISTINCT elementId(r) AS id, keys(r) ORDER BY id"


def add_own(neo4j, label):
    run_on_neo4j(neo4j, ADD_OWN.replace("$label", repr(label)))
    own = run_on_neo4j(neo4j, OWN_NODES), run_on_neo4j(neo4j, OWN_LINKS)
    assert len(own[0]) == 7
    return own


def dumped(db, tmp_path):
    """Every record of the store, or None if there is no store."""
    with suppress(NoStoreError), KnowledgeBase(db) as kb:
        kb.dump(tmp_path / "state.jsonl", replace=True)
        return sorted((tmp_path / "state.jsonl").read_text().splitlines()[1:-1])


def traces_of_staging(neo4j):
    names = "MATCH (n) UNWIND labels(n) + keys(n) AS name RETURN name"
    names += " UNION MATCH ()-[r]->() UNWIND keys(r) AS name RETURN name"
    pattern = re.compile("scriptkb_|Scriptkb(New|Gone|Changed|Write|Commits)")
    return [row["name"] for row in run_on_neo4j(neo4j, names) if pattern.match(row["name"])]


@contextmanager
def read_only_account():
    """The Community edition has no roles, but it refuses every write in a session for reading."""
    session = Driver.session
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            Driver,
            "session",
            lambda self, **options: session(self, **options | {"default_access_mode": READ_ACCESS}),
        )
        yield


@contextmanager
def between_batches(act):
    """Call `act` after each transaction that a large write makes, outside of its own calls."""
    batch, acting = Staging._batch, []

    def batch_then_act(*arguments):
        rows = batch(*arguments)
        if not acting:
            acting.append(True)
            act()
            acting.clear()
        return rows

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Staging, "_batch", batch_then_act)
        yield


@contextmanager
def stopped_when(is_time):
    """Ctrl-C hangs up on the server and tidies nothing, so it leaves what a kill leaves."""

    def stop():
        if is_time():
            raise KeyboardInterrupt

    with between_batches(stop), pytest.raises(KeyboardInterrupt):
        yield


@pytest.fixture
def always_staged(monkeypatch):
    monkeypatch.setattr("kb.store.neo4j.driver._MOST_ROWS_UNSTAGED", 0)


@pytest.fixture
def tea(neo4j_db):
    with KnowledgeBase(neo4j_db) as kb:
        induced(kb, TEA)
        yield kb


def test_every_query_can_be_marked_and_staged(neo4j, tea):
    files = [file.stem for file in (ROOT / "cypher").glob("*.cypher")]
    texts = [query(name) for name in files if not name.startswith(("schema_", "table_"))]
    texts = [text for text in texts if ":Meta" not in text]
    assert len(texts) > 30
    with GraphDatabase.driver(neo4j.uri, auth=(neo4j.username, neo4j.password)) as driver:
        for text in texts:
            bare = set(re.findall(r"(?<!\w)\((\w*)\)", text)) - set(re.findall(r"\((\w+):", text))
            assert not bare, f"A node has no label, so it may be a user's own:\n{text}"
            forms = [plan(text).first] if is_change(text) else [in_view(text, v) for v in View]
            for form in forms:
                driver.execute_query(f"EXPLAIN {form}")
            if "$rows" in text:  # a scan for each row would take quadratic time
                fastest, parameters = in_bulk(in_view(text, View.SETTLED), {"rows": []})
                settled = driver.execute_query(f"EXPLAIN {fastest}", parameters)
                assert not re.search(r"'\w*Scan@", str(settled.summary.plan)), text


@pytest.mark.parametrize("most_rows_unstaged", [0, 100_000])
def test_a_users_own_nodes_are_never_seen_or_touched(
    neo4j, tea, tmp_path, monkeypatch, most_rows_unstaged
):
    monkeypatch.setattr("kb.store.neo4j.driver._MOST_ROWS_UNSTAGED", most_rows_unstaged)

    def answers():
        with KnowledgeBase(neo4j.uri) as kb:
            return kb.scenarios(), kb.show("test"), kb.before("drink tea"), kb.after("drink tea")

    before = answers(), dumped(neo4j.uri, tmp_path)
    nodes, links = add_own(neo4j, "drink tea")
    assert (answers(), dumped(neo4j.uri, tmp_path)) == before
    induced(tea, [["stir", "drink tea"]])
    tea.restore(tmp_path / "state.jsonl", replace=True)
    assert answers() == before[0]
    assert run_on_neo4j(neo4j, OWN_LINKS) == links
    tea.remove("test")
    assert dumped(neo4j.uri, tmp_path) == []
    assert run_on_neo4j(neo4j, OWN_NODES) == nodes


def test_a_users_own_nodes_may_have_any_id(neo4j, tea):
    before = tea.show("test")
    for label in LABELS:
        twins = f"CREATE (:{label} {{mine: 1, id: n.id}}), (:{label} {{mine: 1, id: n.id}})"
        run_on_neo4j(neo4j, f"MATCH (n:{label}) {twins}")
    nodes = run_on_neo4j(neo4j, OWN_NODES)
    tea.induce(all=True)
    assert tea.show("test") == before
    tea.remove("test")
    assert run_on_neo4j(neo4j, OWN_NODES) == nodes != []


def test_a_user_may_constrain_the_labels_and_finds_them_first(neo4j, tea):
    for label in LABELS:
        run_on_neo4j(neo4j, f"CREATE CONSTRAINT mine FOR (n:{label}) REQUIRE n.id IS UNIQUE")
        run_on_neo4j(neo4j, "DROP CONSTRAINT mine")
    assert tea.cypher("MATCH (t:Step) RETURN DISTINCT labels(t)[0] AS n").rows == [{"n": "Step"}]


def test_an_event_without_its_label_is_its_owners(neo4j, tea):
    run_on_neo4j(neo4j, "MATCH (e:Event {label: 'pour water'}) REMOVE e:Event SET e:Archived")
    assert "pour water" in labels(induced(tea, [["stir", "drink tea"]]))
    tea.remove("test")
    assert run_on_neo4j(neo4j, "MATCH (e:Archived) RETURN e.label AS n") == [{"n": "pour water"}]


def test_an_owners_edit_is_noticed_but_a_busy_database_keeps_its_cache(neo4j, tea, monkeypatch):
    def names_after_renaming(name):
        run_on_neo4j(neo4j, f"MATCH (s:Scenario) SET s.name = '{name}'")
        return [scenario.name for scenario in tea.scenarios().scenarios]

    now = time.monotonic() + 10
    monkeypatch.setattr(time, "monotonic", lambda: now)
    assert names_after_renaming("first") == ["first"]
    assert names_after_renaming("second") == ["first"]
    now += 1.1
    assert tea.scenarios().scenarios[0].name == "second"
    with KnowledgeBase(neo4j.uri) as other:
        other.rename("second", "third")
    assert tea.scenarios().scenarios[0].name == "third"


def test_a_read_is_repeated_for_our_commits_only(neo4j, tea):
    def times_run(disturb):
        runs = []

        def work():
            runs.append(store.rows("scenarios"))
            if len(runs) == 1:
                disturb()

        with closing(Store(neo4j.uri)) as store:
            store.read(work)
        return len(runs)

    with KnowledgeBase(neo4j.uri) as other:
        assert times_run(lambda: other.add("more", TEA)) == 2
    assert times_run(lambda: run_on_neo4j(neo4j, "CREATE (:Note)")) == 1


@pytest.mark.parametrize("is_cluster", [False, True])
def test_a_read_only_database_is_offered_a_rebuilt_index_once(neo4j, tea, monkeypatch, is_cluster):
    def session(self, **options):
        if options.get("default_access_mode") == WRITE_ACCESS:
            writes.append(options)
            if is_cluster:  # as the driver says when the routing table names no writer
                raise SessionExpired("Failed to obtain connection towards 'WRITE' server.")
        return for_reading(self, **options)

    expected, writes = tea.before("drink tea"), []
    run_on_neo4j(neo4j, "MATCH (m:Model) DELETE m")
    with read_only_account(), monkeypatch.context() as patch, KnowledgeBase(neo4j.uri) as reader:
        for_reading = Driver.session
        patch.setattr(Driver, "session", session)
        assert reader.before("drink tea") == expected
        after_first = len(writes)
        assert reader.before("drink tea") == expected
    assert 0 < len(writes) == after_first < 5  # one try takes a few sessions, and retrying dozens
    assert run_on_neo4j(neo4j, "MATCH (m:Model) RETURN m") == []


def history(folder):
    """Writes of every kind. Each builds on those before it."""
    file = folder / "tea.jsonl"

    def ingest(sequences):
        return lambda kb: kb.ingest(write_sequences(file, "tea", sequences), replace=True)

    return [
        ingest(TEA),
        lambda kb: kb.induce(),
        ingest([TEA[0], ["fill the kettle", "boil water", "drink tea"]]),
        lambda kb: kb.induce(),
        lambda kb: kb.restore(folder / "earlier.jsonl", replace=True),
        lambda kb: kb.remove("brewing"),
    ]


def test_a_staged_write_is_whole_or_absent_at_every_moment(
    neo4j, neo4j_db, embedded, tmp_path, always_staged
):
    def look():
        with read_only_account():
            seen.append(dumped(neo4j_db, tmp_path))

    before = None
    for number, write in enumerate(history(tmp_path)):
        write(embedded)
        after, seen = dumped(tmp_path / "embedded.kb", tmp_path), []
        with KnowledgeBase(neo4j_db) as kb, between_batches(look):
            write(kb)
        assert [state for state, _ in groupby(seen)] == [before, after]
        assert traces_of_staging(neo4j) == []
        before = after
        if number == 1:
            with KnowledgeBase(tmp_path / "other.kb") as other:
                other.restore(tmp_path / "state.jsonl")
                other.rename("tea", "brewing")
                other.dump(tmp_path / "earlier.jsonl")


@pytest.mark.parametrize("is_committed", [False, True])
def test_what_a_killed_writer_left_is_read_and_then_settled(
    neo4j, tea, tmp_path, always_staged, is_committed
):
    tea.add("test", [["fill the kettle", "boil water", "drink tea"]])
    before = dumped(neo4j.uri, tmp_path)
    with KnowledgeBase(tmp_path / "copy.kb") as copy:
        copy.restore(tmp_path / "state.jsonl")
        copy.induce()
    expected = dumped(tmp_path / "copy.kb", tmp_path) if is_committed else before
    far_enough = (
        f"MATCH (:ScriptkbWrite {{is_committed: {is_committed}}}), "
        "(:ScriptkbModel:ScriptkbNew) RETURN 1"
    )
    with stopped_when(lambda: run_on_neo4j(neo4j, far_enough)):
        tea.induce()
    counting = "MATCH (:Event)-[r:BEFORE]->(:Event) RETURN count(r) AS n"
    with read_only_account(), KnowledgeBase(neo4j.uri) as reader:
        assert dumped(neo4j.uri, tmp_path) == expected
        assert ("fill the kettle" in labels(reader.before("drink tea"))) == is_committed
        with closing(Store(neo4j.uri)) as store, pytest.raises(QueryError, match="large write"):
            # `cypher` would run in another process, whose account may write.
            store.read(lambda: store.run_untrusted(counting, {}, 0.1, 1))
    assert traces_of_staging(neo4j)
    assert tea.cypher(counting).rows == [{"n": sum('"BEFORE"' in line for line in expected)}]
    assert traces_of_staging(neo4j) == []
    assert dumped(neo4j.uri, tmp_path) == expected


def test_a_writer_that_lost_its_lock_stores_nothing(neo4j, tea, always_staged):
    batches = count()

    def end_the_lock():
        if next(batches) == 0:
            writers = "SHOW TRANSACTIONS YIELD transactionId AS id, metaData AS m "
            run_on_neo4j(
                neo4j, f"{writers} WHERE m.scriptkb = 'writer' TERMINATE TRANSACTIONS id "
                "YIELD message RETURN message"
            )  # fmt: skip

    with between_batches(end_the_lock), pytest.raises(StoreError, match="terminated"):
        tea.add("more", TEA)
    assert [scenario.name for scenario in tea.scenarios().scenarios] == ["test"]
    assert traces_of_staging(neo4j) == []


def load_format_1(neo4j):
    """Fill the database as the release with format 1 did, with no help from today's code."""
    records = map(json.loads, gzip.decompress(OLD_DUMP.read_bytes()).splitlines()[1:-1])
    with GraphDatabase.driver(neo4j.uri, auth=(neo4j.username, neo4j.password)) as driver:
        run = driver.execute_query
        for label in ["Meta", *LABELS]:
            name = f"scriptkb_{label.lower()}"
            run(f"DROP CONSTRAINT {name}_id IF EXISTS")
            run(f"CREATE CONSTRAINT {name} IF NOT EXISTS FOR (n:{label}) REQUIRE n.id IS UNIQUE")
        run("CREATE (:Meta {id: 'scriptkb', format: 1, generation: 'g'})")
        run("CREATE (:ScriptkbCommits {counter: 3})")  # as a writer killed in its commit left it
        for name, group in groupby(records, key=lambda record: record.pop("type")):
            table, rows = tables()[name], list(group)
            for row in rows:
                blobs = [p for p in row if row[p] and table.columns[p] == "BLOB"]
                row.update({p: b64decode(row[p]) for p in blobs})
            creating = f"CREATE (n:{name}) SET n = row"
            if table.is_link:
                creating = (
                    f"MATCH (a:{table.source} {{id: row.source_id}}) "
                    f"MATCH (b:{table.target} {{id: row.target_id}}) "
                    f"CREATE (a)-[n:{name}]->(b) SET n = row REMOVE n.source_id, n.target_id"
                )
            run(f"UNWIND $rows AS row {creating}", rows=rows)


def test_a_format_1_database_is_read_as_it_is_and_migrated_whole(
    neo4j, neo4j_db, embedded, tmp_path
):
    def answers(db):
        with KnowledgeBase(db) as kb:
            graph = kb.show("making tea")
            after, unseen = kb.after("seal up the envelope"), kb.order("knock", "enter", "calling")
            return kb.scenarios(), graph, after, kb.next(["boil water"]), unseen

    def stored_format():
        return run_on_neo4j(neo4j, "MATCH (m:Meta) RETURN m.format AS n")[0]["n"]

    embedded.restore(OLD_DUMP)
    expected = answers(tmp_path / "embedded.kb"), dumped(tmp_path / "embedded.kb", tmp_path)
    load_format_1(neo4j)
    own = add_own(neo4j, "post the letter")
    with stopped_when(lambda: run_on_neo4j(neo4j, "MATCH (n:ScriptkbStep) RETURN 1")):
        answers(neo4j_db)
    with read_only_account(), KnowledgeBase(neo4j_db) as reader:
        assert answers(neo4j_db) == expected[0]
        reader.dump(tmp_path / "old.jsonl")
        with pytest.raises(StoreError, match="read access"):
            reader.add("more", TEA)
    assert stored_format() == 1
    embedded.restore(tmp_path / "old.jsonl", replace=True)
    assert answers(tmp_path / "embedded.kb") == expected[0]  # this also renews outdated indexes
    assert dumped(tmp_path / "embedded.kb", tmp_path) == expected[1]

    assert (answers(neo4j_db), dumped(neo4j_db, tmp_path)) == expected
    assert stored_format() == FORMAT
    assert (run_on_neo4j(neo4j, OWN_NODES), run_on_neo4j(neo4j, OWN_LINKS)) == own
    assert traces_of_staging(neo4j) == []
    run_on_neo4j(neo4j, "CREATE (:Event {id: 'twin'}), (:Event {id: 'twin'})")


@pytest.fixture
def small_neo4j(monkeypatch):
    with ExitStack() as stack:
        try:
            small = stack.enter_context(neo4j_server({"db.memory.transaction.max": "4m"}))
        except Unavailable as reason:
            pytest.skip(f"Neo4j tests skipped: {reason}")
        monkeypatch.setenv("NEO4J_USERNAME", small.username)
        monkeypatch.setenv("NEO4J_PASSWORD", small.password)
        yield small


def test_writes_far_beyond_the_servers_memory_limit(small_neo4j, embedded, tmp_path, monkeypatch):
    def ingest(numbers):
        sequences = {n: [*TEA[n % 2], "wash the cup", "dry the cup"] for n in numbers}
        return lambda kb: kb.ingest(write_sequences(file, "tea", sequences), replace=True)

    file, batches = tmp_path / "tea.jsonl", []
    with KnowledgeBase(small_neo4j.uri) as kb, between_batches(lambda: batches.append(1)):
        for write in (
            ingest(range(1500)),
            lambda kb: (kb.induce(), kb.dump(tmp_path / "whole.jsonl", replace=True)),
            ingest(range(1000, 2500)),
            lambda kb: kb.restore(tmp_path / "whole.jsonl", replace=True),
            lambda kb: kb.remove("tea"),
        ):
            batches.clear()
            write(embedded)
            write(kb)
            assert batches, "The server had room for this write, so it tests nothing."
            assert dumped(small_neo4j.uri, tmp_path) == dumped(tmp_path / "embedded.kb", tmp_path)

        runs = []
        too_large = {"id": "general-ranker", "data": bytes(8_000_000)}
        with closing(Store(small_neo4j.uri)) as store, pytest.raises(StoreError, match="memory"):
            store.write(lambda: (runs.append(1), store.change("create_general_model", **too_large)))
        assert len(runs) == 2  # whole, and then in stages
        assert dumped(small_neo4j.uri, tmp_path) == []


@contextmanager
def relay(neo4j, port):
    """Pass connections to a local port on to the server, and cut them all at the end."""
    target, ends = urlsplit(neo4j.uri), []

    def pump(source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data)

    def accept():
        with suppress(OSError):
            while True:
                pair = (
                    listener.accept()[0],
                    socket.create_connection((target.hostname, target.port)),
                )
                ends.extend(pair)
                for direction in (pair, pair[::-1]):
                    Thread(target=pump, args=direction).start()

    with socket.create_server(("127.0.0.1", port)) as listener:
        Thread(target=accept).start()
        try:
            yield listener.getsockname()[1]
        finally:
            for end in (listener, *ends):
                with suppress(OSError), end:
                    end.shutdown(socket.SHUT_RDWR)


def test_a_write_outlasts_an_outage_of_seconds(neo4j, neo4j_db):
    with relay(neo4j, 0) as port:
        kb = KnowledgeBase(f"bolt://127.0.0.1:{port}")
        kb.add("test", TEA)
    with kb, ThreadPoolExecutor(1) as pool:
        adding = pool.submit(kb.add, "more", TEA)
        time.sleep(3)
        with relay(neo4j, port):
            assert adding.result().added == 2


def test_neo4j_uri_alone_makes_no_local_file(tmp_path):
    def ingest(*options):
        environment = {"NEO4J_URI": "bolt://never-contacted.invalid"}
        return run_kb("ingest", file.name, *options, env=environment, cwd=tmp_path)

    file = write_sequences(tmp_path / "tea.jsonl", "tea", TEA)
    refused = ingest()
    assert refused.returncode == 1
    assert all(word in refused.stderr for word in ("NEO4J_URI", "KB_DB", "--db scripts.kb"))
    assert ingest("--dry-run").returncode == 0
    assert list(tmp_path.iterdir()) == [file]
    assert ingest("--db", "scripts.kb").returncode == 0
    assert ingest().returncode == 0  # a store that is there already stays in use


def test_a_ctrl_c_that_breaks_the_drivers_tidying_is_still_a_ctrl_c(neo4j_db, monkeypatch):
    def interrupted(_):
        try:
            raise KeyboardInterrupt
        finally:
            raise BufferError

    with KnowledgeBase(neo4j_db) as kb:
        kb.add("tea", [["boil water", "drink"]])
        with monkeypatch.context() as patch:
            patch.setattr("neo4j.Transaction.commit", interrupted)
            with pytest.raises(KeyboardInterrupt):
                kb.add("coffee", [["grind beans", "drink"]])
        assert [scenario.name for scenario in kb.scenarios().scenarios] == ["tea"]
