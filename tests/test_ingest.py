"""The contract of `ingest`, on both stores."""

import json
from pathlib import Path

import pytest

from kb import InputError
from tests.helpers import EXAMPLES, everything, run_kb, write_sequences

A, B, C = ["wait", "pay"], ["board", "sit"], ["ring", "leave"]


def stored(kb, scenario="bus"):
    return sorted(sequence.steps for sequence in kb.sequences(scenario).sequences)


def test_the_same_file_twice_changes_nothing_and_two_keys_are_two_votes(kb, tmp_path):
    file = write_sequences(tmp_path / "a.jsonl", "bus", [A, A, [" "]])
    first = kb.ingest(file)
    before = everything(kb)
    second = kb.ingest(file)
    assert (first.added, first.already_present, first.skipped) == (2, 0, 1)
    assert (second.added, second.already_present, second.missing) == (0, 2, 0)
    assert everything(kb) == before
    assert {(s.key, s.source) for s in kb.sequences("bus").sequences} == {
        ("0", file.name),
        ("1", file.name),
    }


def test_two_files_with_the_same_case_and_other_steps_are_two_sequences(kb, tmp_path):
    for name, (first, second) in {"a.csv": A, "b.csv": B}.items():
        (tmp_path / name).write_text(f"case,activity\n1,{first}\n1,{second}\n")
        assert kb.ingest(tmp_path / name, scenario="bus").added == 1
    assert stored(kb) == [B, A]


def test_editing_the_top_of_a_keyless_file_duplicates_nothing(kb, tmp_path):
    file = tmp_path / "bus.txt"
    file.write_text("wait\npay\n\nwait\npay\n")
    kb.ingest(file)
    file.write_text("board\nsit\n\n" + file.read_text())
    result = kb.ingest(file)
    assert (result.added, result.already_present, result.missing) == (1, 2, 0)
    assert stored(kb) == [B, A, A]


def test_only_replace_removes_what_a_file_no_longer_holds(kb, tmp_path):
    file = write_sequences(tmp_path / "a.jsonl", "bus", [A, B])
    kb.ingest(file)
    kb.add("bus", [A])
    write_sequences(file, "bus", [A, C])
    for _ in range(2):
        assert kb.ingest(file).missing == 1
        assert stored(kb) == [B, C, A, A]
    result = kb.ingest(file, replace=True)
    assert (result.missing, result.removed) == (0, 1)
    assert stored(kb) == [C, A, A]


def test_replace_keeps_what_another_file_still_holds(kb, tmp_path):
    one, other = (write_sequences(tmp_path / f"{n}.jsonl", "bus", [A, B]) for n in "ab")
    kb.ingest(one, other)
    assert kb.ingest(write_sequences(one, "bus", [A]), replace=True).removed == 0
    assert kb.ingest(write_sequences(other, "bus", [A]), replace=True).removed == 1
    assert stored(kb) == [A]


def test_an_emptied_file_is_reported_and_can_replace_its_scenario(kb, tmp_path):
    file = write_sequences(tmp_path / "a.jsonl", "bus", [A])
    kb.ingest(file)
    file.write_text("")
    assert kb.ingest(file).missing == 1
    assert kb.ingest(file, replace=True).removed == 1
    assert kb.scenarios().scenarios == []
    with pytest.raises(InputError, match="No sequence"):
        kb.ingest(file)


def test_scenario_overrides_the_files_and_without_replace_removes_nothing(kb, tmp_path):
    file = write_sequences(tmp_path / "a.jsonl", "bus", [A])
    kb.ingest(file)
    result = kb.ingest(file, scenario="tram")
    assert (result.scenarios, result.added, result.missing) == (["tram"], 1, 0)
    assert kb.ingest(file, scenario=" TRAM").already_present == 1


def test_a_bad_file_leaves_the_store_as_it_was(kb, tmp_path):
    kb.add("bus", [A])
    before = everything(kb)
    good = write_sequences(tmp_path / "a.jsonl", "tea", [B])
    bad = write_sequences(tmp_path / "b.jsonl", "bus", [C, ["sit", None]])
    with pytest.raises(InputError, match=r"b\.jsonl: line 2: step 2 is not a text"):
        kb.ingest(good, bad)
    assert everything(kb) == before


def test_a_failure_while_writing_leaves_the_store_as_it_was(kb, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    kb.add("bus", [A])
    before = everything(kb)
    monkeypatch.setattr("kb.store.scenarios.update", interrupt)
    with pytest.raises(KeyboardInterrupt):
        kb.add("tea", [B])
    assert everything(kb) == before


def test_only_new_sequences_make_a_graph_stale(kb, tmp_path):
    file = write_sequences(tmp_path / "a.jsonl", "bus", [A])
    kb.ingest(file)
    kb.induce()
    kb.ingest(file)
    assert not kb.scenarios().scenarios[0].stale
    kb.add("bus", [B])
    assert kb.scenarios().scenarios[0].stale


def test_a_folder_gives_its_sequences_and_names_what_was_skipped(embedded, tmp_path):
    folder = tmp_path / "in"
    (folder / "deep").mkdir(parents=True)
    write_sequences(folder / "deep" / "a.jsonl", "bus", [A])
    others = {
        "README.md": "# Use\n- install\n- run",
        "LICENSE-MIT.txt": "1. keep\n2. share",
        "demo.py": "print()",
        "package.json": '{"files": ["a", "b"]}',
        "pom.xml": "<project/>",
        "index.html": "<p>Hello",
        "diary.txt": "I woke up late. I ran to the stop. The bus had gone.",
    }
    for name, content in {**others, ".hidden.md": "- a\n- b"}.items():
        (folder / name).write_text(content)
    result = embedded.ingest(folder)
    assert result.added == 1
    assert {Path(file).name for file in result.skipped_files} == set(others)
    assert embedded.ingest(folder / "README.md").scenarios == ["Use"]


def test_the_examples_give_only_their_sequences(embedded):
    lines = sum(len(file.read_text().splitlines()) for file in EXAMPLES.glob("*.jsonl"))
    assert embedded.preview(EXAMPLES).sequences == lines


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent.csv", "No such file"), ("a.doc", "--format"), ("a.md", "No sequence")],
)
def test_a_refused_ingest_creates_no_store(embedded, tmp_path, name, cause):
    (tmp_path / "a.doc").touch()
    (tmp_path / "a.md").touch()
    with pytest.raises(InputError, match=cause):
        embedded.ingest(tmp_path / name)
    assert not (tmp_path / "embedded.kb").exists()


def test_dry_run_shows_the_reading_and_creates_nothing(tmp_path):
    table = "Trip;Action;When\n1;travel;13.04.2024\n1;book;02.03.2024\n"
    columns = "--case-column", "trip", "--order-column", "when"
    command = "ingest", "-", "--format", "csv", "-s", "trip", "--dry-run", *columns
    done = run_kb(*command, stdin=table, cwd=tmp_path)
    assert "1: book → travel" in done.stdout
    assert "order: 'When', read as dates, day first" in done.stdout
    assert list(tmp_path.iterdir()) == []


def test_standard_input_is_a_new_source_each_time(tmp_path):
    command = "ingest", "-", "--format", "text", "--json"
    assert "--scenario" in run_kb(*command, stdin="wait\npay", cwd=tmp_path).stderr
    for text in ("wait\npay", "board\nsit"):
        result = json.loads(run_kb(*command, "-s", "bus", stdin=text, cwd=tmp_path).stdout)
        assert (result["added"], result["missing"]) == (1, 0)


def test_the_command_names_replace(tmp_path):
    file = tmp_path / "a.jsonl"
    assert run_kb("ingest", write_sequences(file, "bus", [A]), cwd=tmp_path).returncode == 0
    assert "--replace" in run_kb("ingest", write_sequences(file, "bus", [B]), cwd=tmp_path).stderr


def test_a_file_whose_name_is_not_utf8_is_read(embedded, tmp_path):
    file = write_sequences(tmp_path / "caf\udce9.jsonl", "test", [["order", "drink"]])
    assert embedded.ingest(file).added == 1
    assert embedded.sequences("test").sequences[0].source == r"caf\xe9.jsonl"
