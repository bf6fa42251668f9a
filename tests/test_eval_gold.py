"""Gold files, and the corpora and baselines of the benchmarks."""

import pytest

from benchmarks import corpora, variations
from benchmarks.figures import markdown_table, write_section
from kb import InputError
from kb.evaluation.cases import read_gold
from kb.evaluation.metrics import FIGURES, overall

LINE = '{"id": 1, "steps": ["knock"], "events": ["%s"]}\n'


def sets(*members):
    labels = (
        f'<label event="{event}"><item source="1" script="{script}" slot="{slot}" '
        f'original="{text}"/></label>'
        for event, script, slot, text in members
    )
    return f"<scripts>{''.join(labels)}</scripts>"


def test_sets_are_rebuilt_into_sequences_and_merged_across_files(tmp_path):
    first = sets(("enter", 7, 10, "go in"), ("UnRelEv", 7, 9, "sneeze"), ("knock", 7, 1, "knock"))
    (tmp_path / "a_visit.first.xml").write_text(first)
    (tmp_path / "A visit.second.xml").write_text(sets(("enter", 8, 1, "walk in")))
    (case,) = read_gold([tmp_path]).values()
    assert case.sequences == {"1:7": ("knock", "sneeze", "go in"), "1:8": ("walk in",)}
    assert case.labels == {"1:7": ("knock", None, "enter"), "1:8": ("enter",)}


def test_a_blank_step_takes_its_label_with_it(tmp_path):
    (tmp_path / "visit.jsonl").write_text('{"id": 1, "steps": [" ", "go"], "events": ["a", 2]}')
    assert read_gold([tmp_path])["visit"].labels == {"1": ("2",)}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", "<scripts>", "well-formed"),
        ("a.xml", '<!DOCTYPE s [<!ENTITY e "x">]><s>&e;</s>', "not plain"),
        ("a.xml", "<scripts><script/></scripts>", "found <script>"),
        ("a.xml", sets(("enter", 1, "first", "go in")), "an item of 'enter': `slot`"),
        ("a.jsonl", "", "holds no gold"),
        ("a.jsonl", LINE % "a" + "{", "line 2: Invalid JSON"),
        ("a.jsonl", '{"steps": ["go"]}', "line 1: `events`"),
        ("a.jsonl", '{"steps": ["go"], "events": []}', "for each step"),
        ("a.jsonl", LINE % "a" + LINE % "b", "labelled twice"),
        ("a.json", "[]", "not a gold graph"),
        ("a.json", '{"steps": {"1": "go"}, "edges": [[1, 2]]}', "names '2'"),
        ("a.csv", "go", "format is unknown"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_gold([tmp_path / name])


@pytest.mark.usefixtures("data")
def test_descript_has_its_published_size():
    assert len(corpora.descript()) == 40
    assert [len(case.labels) for case in corpora.descript_gold().values()] == [50] * 10


@pytest.mark.usefixtures("data")
def test_the_task_graph_baseline_has_its_known_score():
    counts = {recipe.name: variations.never_reversed(recipe) for recipe in corpora.captain_cook()}
    assert overall(FIGURES["edge_f1"], counts) == pytest.approx(0.897, abs=5e-4)


@pytest.mark.usefixtures("data")
def test_noise_adds_sequences_and_swaps_letters():
    case = corpora.descript_gold()["taking a bath"]
    noisy = variations.with_noise(case, list(corpora.descript().values()), seed=0)
    assert len(noisy.sequences) / len(case.sequences) == pytest.approx(1.15, abs=0.01)
    before, after = (
        " ".join(step for key in case.sequences for step in version.sequences[key]).split()
        for version in (case, noisy)
    )
    changed = [(old, new) for old, new in zip(before, after, strict=True) if old != new]
    assert all(sorted(old) == sorted(new) for old, new in changed)
    assert len(changed) / sum(len(word) > 4 for word in before) == pytest.approx(0.05, abs=0.02)


def test_a_section_is_replaced_and_the_rest_kept(tmp_path):
    page = tmp_path / "figures.md"
    for name, markdown in ("a", "old"), ("b", "kept"), ("a", "new"):
        write_section(name, markdown, page)
    sections = "<!-- a -->\nnew\n<!-- /a -->\n\n<!-- b -->\nkept\n<!-- /b -->\n"
    assert page.read_text() == f"# Figures\n\n{sections}"


@pytest.mark.parametrize(
    ("cells", "required"),
    [
        (["0.900", "0.792", "0.80"], "0.80: **missed**"),
        (["0.800 [0.759, 0.815]", "", "0.80"], "0.80: met"),
        (["0.5", "-0.001", "≤ 0.01"], "≤ 0.01: met"),
        (["8.7% of 391", "10.4% of 667", "≤ 10%"], "≤ 10%: **missed**"),
        (["1 s", "2 s", "3x faster: **missed**"], "3x faster: **missed**"),
        (["0.5", "0.5", ""], ""),
    ],
)
def test_a_target_is_judged_by_the_last_figure_before_it(cells, required):
    table = markdown_table(["Part", "All", "Required"], [cells])
    assert table.endswith(f"| {cells[0]} | {cells[1]} | {required} |")
