"""Dumps, restores, and the stores and dumps of earlier releases."""

import gzip
import json
import lzma
import os
import shutil
from contextlib import closing
from hashlib import sha256

import pytest

from kb import InputError, KnowledgeBase, NoStoreError, StoreError
from kb.induction.prior import PartialOrder
from kb.store import general
from kb.store.embedded import bulk, driver, shelves
from kb.store.migrations import FORMAT
from kb.store.schema import tables
from kb.store.store import Store
from tests.helpers import (
    BUS,
    EXAMPLES,
    ROOT,
    directly,
    induced,
    labels,
    run_kb,
    run_on_neo4j,
)

FORMATS = ROOT / "tests" / "fixtures" / "formats"
TEA = [["boil water", "pour water", "drink tea"], ["boil the water", "add a teabag", "drink tea"]]
AWKWARD = ['"quoted", \\', "two\r\nlines\u2028", "\ufeffÉté 二", " [1, 2] ", "NULL", "\0"]
SAMPLES = {"INT64": 7, "DOUBLE": 0.1, "BOOL": True, "STRING[]": ["a", ""], "BLOB": "AP8="}


def records(path):
    lines = (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).splitlines()
    return sorted(map(json.loads, lines[1:-1]), key=lambda record: json.dumps(record))


def contents(kb, tmp_path, force=False):
    kb.dump(tmp_path / "contents.jsonl", replace=True, force=force)
    return records(tmp_path / "contents.jsonl")


def write_dump(path, records, format=FORMAT):
    """As the manual describes it."""
    header = {"type": "scriptkb-dump", "format": format}
    lines = "".join(f"{json.dumps(record)}\n" for record in [header, *records]).encode()
    end = json.dumps({"type": "end", "sha256": sha256(lines).hexdigest()})
    path.write_bytes(lines + end.encode())
    return path


@pytest.fixture
def small_dump(tmp_path):
    path = tmp_path / "small.jsonl"
    path.write_bytes(gzip.decompress((FORMATS / str(FORMAT) / "dump.jsonl.gz").read_bytes()))
    return path


def test_embedded_to_neo4j_and_back_gives_equal_graphs_and_answers(
    examples_file, neo4j_db, tmp_path
):
    shutil.copy(examples_file, tmp_path / "first.kb")
    orders = {PartialOrder("tea", ("boil", "pour"), ((0, 1),))}
    with KnowledgeBase(tmp_path / "first.kb") as kb:
        kb.relabel(BUS, "pay the fare", "pay up")
        kb.add("waiting", [AWKWARD[:-1]])
    with closing(Store(tmp_path / "first.kb")) as store:
        store.write(lambda: general.add_orders(store, orders))
    dump, results = tmp_path / "dump.jsonl.gz", []
    for db in (tmp_path / "first.kb", neo4j_db, tmp_path / "back.kb"):
        with KnowledgeBase(db) as kb, closing(Store(db)) as store:
            if results:
                assert kb.restore(dump).corrections == 1
            kb.dump(dump, replace=True)
            assert store.read(lambda: general.given_orders(store)) == orders
            answers = kb.before("hand over the fare"), kb.explain("sit", "pay", scenario=BUS)
            results.append((records(dump), answers, kb.show(BUS), kb.scenarios()))
    assert results[0] == results[1] == results[2]


def test_every_table_and_property_that_the_engine_knows_is_carried(kb, embedded, tmp_path):
    embedded.add("test", TEA)

    def catalogue(call):
        return dict(directly(tmp_path / "embedded.kb", f"CALL {call} RETURN name, type"))

    written = []
    for name in catalogue("show_tables()").keys() - {"Meta"}:
        columns = catalogue(f"table_info('{name}')")
        columns = {name: kind for name, kind in columns.items() if name not in shelves.COLUMNS}
        ends = {"source_id": "x", "target_id": "x"} if tables()[name].is_link else {}
        values = {column: SAMPLES.get(kind, "x") for column, kind in columns.items()}
        written.append({"type": name, **ends, **values})
    written.sort(key=lambda record: "source_id" in record)
    kb.restore(write_dump(tmp_path / "all.jsonl", written))
    assert contents(kb, tmp_path, force=True) == records(tmp_path / "all.jsonl")
    assert len(written) >= 17


@pytest.mark.parametrize("last", ["plain", "", None])
def test_many_rows_at_once_keep_their_text(embedded, tmp_path, last):
    texts = [*AWKWARD * 50, last]
    steps = [{"type": "Step", "id": str(n), "slot": n, "text": t} for n, t in enumerate(texts)]
    embedded.restore(write_dump(tmp_path / "steps.jsonl", steps))
    assert contents(embedded, tmp_path) == records(tmp_path / "steps.jsonl")


def test_bulk_loading_stores_what_parameters_do(tmp_path, monkeypatch):
    results = []
    for fewest_rows in (1, 10**9):
        monkeypatch.setattr(bulk, "_FEWEST_ROWS", fewest_rows)
        with KnowledgeBase(tmp_path / f"{fewest_rows}.kb") as kb:
            kb.ingest(EXAMPLES / "making-tea.jsonl")
            kb.induce()
            induced(kb, TEA, "making tea")
            results.append(contents(kb, tmp_path))
    assert results[0] == results[1]


def test_restore_overwrites_only_when_asked(kb, small_dump, tmp_path):
    induced(kb, TEA)
    before = contents(kb, tmp_path)
    with pytest.raises(InputError, match=r"not empty.*--replace"):
        kb.restore(small_dump)
    assert contents(kb, tmp_path) == before
    kb.restore(small_dump, replace=True)
    assert contents(kb, tmp_path) == records(small_dump)
    assert kb.cypher("MATCH (t:Step {text: 'pour water'}) RETURN t").rows == []
    for scenario in kb.scenarios().scenarios:
        kb.remove(scenario.name)
    kb.untrain()
    assert kb.restore(small_dump).scenarios == 3


def test_a_users_own_neo4j_data_is_neither_dumped_nor_replaced(
    neo4j, neo4j_db, small_dump, tmp_path
):
    with KnowledgeBase(neo4j_db) as kb:
        kb.restore(small_dump)
        run_on_neo4j(
            neo4j,
            "MATCH (e:Event {label: 'post the letter'}) "
            "CREATE (:Scenario {mine: 1, id: 'a'})-[:HAS_EVENT]->(m:Event {mine: 1, id: [1]}), "
            "(m)-[:NEXT]->(e), (e)-[:NEXT]->(m), (:Model {mine: 1, id: 'b', data: 'c'}), "
            "(e)-[:INVOLVES]->(:Participant {mine: 1, id: 'd', label: 'me'})",
        )
        own = "MATCH (n {mine: 1}) OPTIONAL MATCH (n)-[r]-() RETURN elementId(n), elementId(r)"
        before = sorted(map(str, run_on_neo4j(neo4j, own)))
        assert contents(kb, tmp_path) == records(small_dump)
        kb.restore(small_dump, replace=True)
    assert sorted(map(str, run_on_neo4j(neo4j, own))) == before


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_a_damaged_dump_restores_nothing(embedded, small_dump, tmp_path, suffix):
    whole = (gzip.compress if suffix else bytes)(small_dump.read_bytes())
    middle, last_line = len(whole) // 2, whole.rindex(b"\n", 0, -1) + 1
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    path = tmp_path / f"damaged{suffix}"
    for damaged in (whole[:middle], whole[:last_line], whole[:-3], flipped, whole * 2):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="cut short or damaged"):
            embedded.restore(path)
    assert not list(tmp_path.glob("embedded.kb*"))


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"type": "Banana"}, "known type"),
        ({"type": "Step", "id": "a", "slot": "first"}, "'slot'"),
        ({"type": "Event", "id": "e"}, "taken"),
        ({"type": "NEXT", "source_id": "e", "target_id": "f"}, "Event 'f'"),
    ],
)
def test_a_bad_record_undoes_the_whole_restore(kb, small_dump, tmp_path, record, cause):
    kb.restore(small_dump)
    good = [{"type": "Scenario", "id": "s"}, {"type": "Event", "id": "e"}]
    with pytest.raises(InputError, match=f"Line 4 .*{cause}"):
        kb.restore(write_dump(tmp_path / "bad.jsonl", [*good, record]), replace=True)
    assert contents(kb, tmp_path) == records(small_dump)


def test_newer_dumps_and_other_files_are_refused(embedded, tmp_path):
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        embedded.restore(write_dump(tmp_path / "newer.jsonl", [], format=99))
    with pytest.raises(InputError, match="not a file that `kb dump` wrote"):
        embedded.restore(ROOT / "examples" / "making-tea.jsonl")
    with pytest.raises(InputError, match="No such file"):
        embedded.restore(tmp_path / "absent.jsonl")


def test_neither_command_overwrites_what_it_should_not(embedded, small_dump, tmp_path):
    with pytest.raises(NoStoreError):
        embedded.dump(tmp_path / "nothing.jsonl")
    embedded.add("test", TEA)
    notes = tmp_path / "notes.txt"
    notes.write_text("my notes")
    (tmp_path / "link").symlink_to(tmp_path / "embedded.kb")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(InputError, match=r"exists.*--replace"):
        embedded.dump(notes)
    for name in ("embedded.kb", "embedded.kb.wal", "link"):
        with pytest.raises(InputError, match="belongs to a store"):
            embedded.dump(tmp_path / name, replace=True)
    with pytest.raises(InputError, match="can't be written"):
        embedded.dump(tmp_path / "absent" / "dump.jsonl")
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
    with pytest.raises(StoreError, match="can't be opened"):
        KnowledgeBase(notes).restore(small_dump, replace=True)
    assert notes.read_text() == "my notes"


def test_the_commands(small_dump, tmp_path):
    restored = run_kb("restore", small_dump, cwd=tmp_path)
    assert "3 scenarios" in restored.stdout
    dumped = run_kb("dump", "copy.jsonl.gz", "--json", cwd=tmp_path)
    assert json.loads(dumped.stdout)["corrections"] == 6
    assert records(tmp_path / "copy.jsonl.gz") == records(small_dump)


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
@pytest.mark.parametrize("kind", ["store", "dump"])
def test_every_released_format_opens_answers_and_induces_again(format, kind, tmp_path):
    path, scenario = tmp_path / "scripts.kb", "posting a letter"
    with KnowledgeBase(path) as kb:
        if kind == "store":
            path.write_bytes(lzma.decompress((FORMATS / str(format) / "store.xz").read_bytes()))
        else:
            kb.restore(FORMATS / str(format) / "dump.jsonl.gz")
        assert "post the letter" in labels(kb.after("seal up the envelope"))
        kb.add(scenario, [["write the letter", "seal the envelope", "drop it in the postbox"]])
        report = kb.induce().scenarios[0]
        assert (report.sequences, report.warnings) == (6, [])
        assert "post the letter" in labels(kb.after("seal up the envelope"))


def test_a_write_in_a_draft_stores_what_one_in_place_does(tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "_FEWEST_ROWS", 1)
    monkeypatch.setattr(driver, "_BYTES_COPIED_FOR_A_ROW", 10**12)
    odd = [['say "hello"', " wait,\r\nthen go ", "back\\", "null"], ["say 'hi'", "wait", "go"]]
    results, was_replaced = [], []
    for fewest_rows in (1, 10**9):
        monkeypatch.setattr(driver, "_FEWEST_COPIED_ROWS", fewest_rows)
        with KnowledgeBase(path := tmp_path / f"{fewest_rows}.kb") as kb:
            induced(kb, odd, "odd")
            kb.remove("odd")
            kb.ingest(EXAMPLES / "making-tea.jsonl")
            induced(kb, odd, "odd")  # under the ids that were deleted
            kb.induce()
            with path.open() as earlier:
                induced(kb, TEA, "making tea")
                was_replaced.append(os.fstat(earlier.fileno()).st_ino != path.stat().st_ino)
            results.append(contents(kb, tmp_path))
    assert results[0] == results[1]
    assert was_replaced == [True, False]


def test_a_step_that_is_deleted_during_induction_gets_no_link(tmp_path, monkeypatch):
    monkeypatch.setattr(bulk, "_FEWEST_ROWS", 1)
    monkeypatch.setattr(driver, "_BYTES_COPIED_FOR_A_ROW", 10**12)
    monkeypatch.setattr(driver, "_FEWEST_COPIED_ROWS", 1)
    with KnowledgeBase(tmp_path / "tea.kb") as kb:
        kb.add("tea", {str(number): ["boil water", "pour it"] for number in range(5)})
        kb.induce(progress=lambda done, total: kb.remove("tea", ["0"]))
        linked = kb.cypher("MATCH (t:Step)-[:PARAPHRASE_OF]->(:Event) RETURN t.id").rows
    assert len(linked) == 8
