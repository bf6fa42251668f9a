"""Limits, XML entities and properties that hold for any input."""

import csv
import gzip
import io
import json
import tracemalloc
from contextlib import suppress
from xml.sax.saxutils import quoteattr
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kb import InputError
from kb.limits import MAX_FILE_BYTES, MAX_STEP_CHARACTERS, MAX_STEPS_IN_SEQUENCE
from tests.loading import by_key, refusal, steps

seeded = settings(
    max_examples=60,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
texts = st.text(st.characters(exclude_categories=["C"]), min_size=1, max_size=12)
sequences = st.lists(
    st.lists(texts.map(lambda text: f"do {text}".strip()), min_size=2, max_size=4),
    min_size=1,
    max_size=4,
)
PIECES = [
    *"case activity time step step1 step2 id 1 10 1.10 01/02/2024 2024-05-01 8:00 May é".split(),
    *[",", ";", "\n", "\r", '"', " ", "# ", "- ", "1. ", "•", ":", "---", "Step 1", "```", "> "],
    *["{", "}", "[", "]", '"steps":', '"@type":"HowTo"', "<scripts>", "<log>", "<trace>", "&x;"],
]


def test_steps_and_sequences_have_limits(tmp_path):
    longest, most = "x" * MAX_STEP_CHARACTERS, ["x"] * MAX_STEPS_IN_SEQUENCE
    assert steps(tmp_path, "t.json", json.dumps([[longest], most])) == [[longest], most]
    assert "limit" in refusal(tmp_path, "t.json", json.dumps([longest + "x"]))
    assert "limit" in refusal(tmp_path, "t.json", json.dumps([*most, "x"]))


def test_a_gzip_bomb_is_refused_without_being_held(tmp_path):
    bomb = gzip.compress(b"\n" * (1 << 20)) * ((MAX_FILE_BYTES >> 20) + 1)
    tracemalloc.start()
    try:
        assert "limit" in refusal(tmp_path, "t.csv.gz", bomb)
        assert tracemalloc.get_traced_memory()[1] < 32 << 20
    finally:
        tracemalloc.stop()


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path):
    with ZipFile(saved := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", "x")
        archive.filelist[0].file_size = MAX_FILE_BYTES + 1
    assert "limit" in refusal(tmp_path, "t.xlsx", saved.getvalue())


def test_damaged_gzip_is_named(tmp_path):
    assert "gzip" in refusal(tmp_path, "t.csv.gz", gzip.compress(b"step\na")[:-6])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", "[" * 200 + "]" * 200),
        ("t.jsonl", "[" * 100_000),
        ("t.xes", "<log>" + "<list>" * 200),
        ("t.md", "- " * 200 + "a"),
    ],
    ids=["json", "jsonl", "xes", "markdown"],
)
def test_deep_nesting_is_refused(tmp_path, name, content):
    assert "nested" in refusal(tmp_path, name, content)


@pytest.mark.parametrize(("name", "root"), [("t.xml", "scripts"), ("t.xes", "log")])
def test_xml_entities_are_not_expanded(tmp_path, name, root):
    (other := tmp_path / "other.txt").write_text("private")
    for entity in ('"text"', f'SYSTEM "{other.as_uri()}"'):
        content = f"<!DOCTYPE {root} [<!ENTITY e {entity}>]><{root}>&e;</{root}>"
        assert "entities are not expanded" in refusal(tmp_path, name, content)


@seeded
@given(sequences, st.sampled_from(",;\t|"), st.randoms(use_true_random=False))
def test_a_shuffled_log_gives_back_its_sequences(tmp_path, written, separator, random):
    rows = [[key, text, slot] for key, each in enumerate(written) for slot, text in enumerate(each)]
    random.shuffle(rows)
    csv.writer(table := io.StringIO(), delimiter=separator).writerows(
        [["id", "event", "slot"], *rows]
    )
    assert by_key(tmp_path, "t.csv", table.getvalue()) == {str(k): s for k, s in enumerate(written)}


@seeded
@given(sequences)
def test_json_and_xml_give_back_their_texts(tmp_path, written):
    lines = "\n".join(json.dumps({"steps": each}, ensure_ascii=False) for each in written)
    items = ("".join(f"<item text={quoteattr(text)}/>" for text in each) for each in written)
    xml = "".join(f"<script>{each}</script>" for each in items)
    assert steps(tmp_path, "t.jsonl", lines) == written
    assert steps(tmp_path, "t.xml", f"<scripts>{xml}</scripts>") == written


@seeded
@given(sequences)
def test_numbered_lists_give_back_their_texts(tmp_path, written):
    lists = ("".join(f"{n}. {text}\n" for n, text in enumerate(each, 1)) for each in written)
    assert steps(tmp_path, "t.txt", "\n".join(lists)) == written


@pytest.mark.parametrize("ending", ["csv", "md", "txt", "json", "jsonl", "xml", "xes", "html"])
@seeded
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_steps_or_a_clear_error(tmp_path, ending, content):
    with suppress(InputError):
        assert all(
            step.strip() for each in steps(tmp_path, f"t.{ending}", content) for step in each
        )
