"""Votes and corrections through edits, moves and renames of the files that they came from."""

import pytest

from kb import InputError
from tests.helpers import BUS, everything, example, labels, run_kb, write_sequences

MAJORITY = ["boil water", "add a teabag", "add milk", "drink"]
MINORITIES = [["boil water", "add milk", "add a teabag", last] for last in ("drink", "sip it")]
TEA = example("making-tea.jsonl")[:6]
RIDES = {f"ride-{n}": steps for n, steps in enumerate(example("riding-a-bus.jsonl")[:8])}


def write_list(path, steps, title="making tea"):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"# {title}\n\n" + "".join(f"1. {step}\n" for step in steps))
    return path


def sizes(kb):
    return {scenario.name: scenario.sequences for scenario in kb.scenarios().scenarios}


def idle(kb, scenario):
    return [correction.idle for correction in kb.corrections(scenario).corrections]


@pytest.fixture
def people(tmp_path):
    for number, steps in enumerate([MAJORITY] * 9 + MINORITIES):
        write_list(tmp_path / "people" / f"{number}.md", steps)
    return tmp_path / "people"


@pytest.fixture
def corrected(kb, tmp_path):
    """A file whose scenario has corrections of three kinds."""
    file = write_sequences(tmp_path / "rides.jsonl", BUS, RIDES)
    kb.ingest(file)
    kb.induce()
    kb.relabel(BUS, "wait for the bus", "linger")
    kb.forbid_order(BUS, "get on the bus", "pay the fare")
    kb.split(BUS, [f"{kb.sequences(BUS).sequences[0].id}.1"])
    return file


def assert_corrections_hold(kb, scenario, events):
    assert not any(report.warnings for report in kb.induce().scenarios)
    assert idle(kb, scenario) == [False] * 3
    assert "linger" in labels(kb.show(scenario))
    assert len(kb.show(scenario).events) == len(events)
    assert kb.order("get on the bus", "pay the fare", scenario).relation != "before"


def test_each_file_is_a_vote_and_reading_it_again_is_none(kb, people):
    assert kb.ingest(people).added == 11
    kb.induce()
    order = kb.order("add a teabag", "add milk")
    assert (order.support, order.against) == (9, 2)
    stored = everything(kb)
    assert kb.ingest(people, people / "3.md", replace=True).added == 0
    assert everything(kb) == stored
    assert kb.ingest(write_list(people / "late.md", MAJORITY)).added == 1


def test_a_moved_folder_is_a_move_and_a_file_in_it_can_then_be_edited(kb, people):
    kb.ingest(people)
    moved = people.rename(people.with_name("moved"))
    (moved / "0.md").rename(moved / "first.md")
    write_list(moved / "10.md", [*MINORITIES[1][:-1], "sip it!"])
    result = kb.ingest(moved, replace=True)
    assert (result.added, result.removed, sizes(kb)) == (1, 1, {"making tea": 11})
    write_list(moved / "first.md", MINORITIES[0])
    assert (kb.ingest(moved, replace=True).removed, sizes(kb)) == (1, {"making tea": 11})


def test_a_deleted_files_vote_stays(kb, people):
    kb.ingest(people)
    (people / "0.md").unlink()
    kb.ingest(people, write_list(people / "new.md", ["grind beans", "drink"]), replace=True)
    assert sizes(kb) == {"making tea": 12}


def test_a_copy_with_ids_adds_no_votes_and_a_moved_one_is_replaced(kb, tmp_path):
    first = write_sequences(tmp_path / "a.jsonl", "tea", TEA)
    assert kb.ingest(first, write_sequences(tmp_path / "copy.jsonl", "tea", TEA)).added == 6
    first.unlink()
    (tmp_path / "copy.jsonl").unlink()
    result = kb.ingest(write_sequences(tmp_path / "b.jsonl", "tea", TEA[:4]), replace=True)
    assert (result.added, result.removed, sizes(kb)) == (0, 2, {"tea": 4})


def test_a_file_may_be_moved_renumbered_and_mended_at_once(kb, tmp_path):
    kb.ingest(first := write_sequences(tmp_path / "a.jsonl", "tea", TEA))
    first.unlink()
    mended = {f"new-{n}": steps for n, steps in enumerate([*TEA[:-1], [*TEA[-1], "wash up"]])}
    kb.ingest(write_sequences(tmp_path / "b.jsonl", "tea", mended), replace=True)
    assert sizes(kb) == {"tea": len(TEA)}


def test_the_next_batch_of_a_log_is_not_the_last_one_moved(kb, tmp_path):
    def batch(name, first):
        cases = {first + n: [MAJORITY, MINORITIES[0]][n % 2] for n in range(10)}
        return write_sequences(tmp_path / name, "tea", cases)

    kb.ingest(batch("january.jsonl", 0))
    (tmp_path / "january.jsonl").unlink()
    kb.ingest(batch("february.jsonl", 10), replace=True)
    assert sizes(kb) == {"tea": 20}


@pytest.mark.parametrize("edit", ["typo", "ids", "both", "in two goes"])
def test_corrections_and_event_ids_follow_edited_steps(kb, corrected, edit):
    events = kb.show(BUS).events
    prefix, suffix = "x" * (edit != "typo"), "s" * (edit != "ids")
    edited = {prefix + key: [*steps[:-1], steps[-1] + suffix] for key, steps in RIDES.items()}
    write_sequences(corrected, BUS, edited)
    if edit == "in two goes":
        assert kb.ingest(corrected).missing == len(RIDES)
    assert kb.ingest(corrected, replace=True).removed == len(RIDES)
    assert kb.before("pay the fare", BUS).events
    assert_corrections_hold(kb, BUS, events)
    assert (
        len({event.id for event in events} & {e.id for e in kb.show(BUS).events}) > len(events) - 3
    )


def test_a_move_follows_its_step_when_the_wording_is_mended(kb, tmp_path):
    file = write_list(tmp_path / "tea.md", ["boil water", "stir in the sugr", "drink"])
    kb.ingest(file, write_list(tmp_path / "other.md", MAJORITY))
    kb.induce()
    kb.move("making tea", ["stir in the sugr"], to="add milk")
    kb.ingest(write_list(file, ["boil water", "stir in the honey", "drink"]), replace=True)
    kb.induce()
    assert kb.same("stir in the honey", "add milk").same


def test_a_correction_outlasts_the_removal_of_the_sequences_it_was_made_on(kb):
    kb.add("tea", {"first": MAJORITY})
    kb.induce()
    kb.relabel("tea", "boil water", "heat")
    kb.add("tea", {"second": MAJORITY})
    kb.remove("tea", ["first"])
    kb.induce()
    assert "heat" in labels(kb.show("tea"))


def test_a_correction_with_nothing_left_is_marked(kb, db, tmp_path):
    file = write_list(tmp_path / "tea.md", MAJORITY)
    kb.ingest(file)
    kb.induce()
    kb.relabel("making tea", "add milk", "whiten")
    kb.relabel("making tea", "drink", "enjoy")
    kb.ingest(write_list(file, ["boil water", "add a teabag", "drink"]), replace=True)
    assert idle(kb, "making tea") == [True, False]
    [warning] = kb.induce().scenarios[0].warnings
    assert "whiten" in warning
    assert "idle" in run_kb("correct", "list", "making tea", "--db", db).stdout


@pytest.mark.parametrize("moved", [False, True])
def test_the_same_steps_under_a_new_name_are_a_rename(kb, corrected, moved):
    graph = kb.show(BUS)
    if moved:
        corrected = corrected.rename(corrected.with_name("moved.jsonl"))
    result = kb.ingest(write_sequences(corrected, "taking the bus", RIDES), replace=True)
    assert (result.added, result.removed, sizes(kb)) == (0, 0, {"taking the bus": len(RIDES)})
    assert kb.show("taking the bus").events == graph.events
    kb.ingest(write_sequences(corrected, BUS, RIDES), replace=True)
    assert_corrections_hold(kb, BUS, graph.events)


@pytest.mark.parametrize("by", ["file", "command"])
def test_corrections_follow_into_a_scenario_that_exists(kb, corrected, by):
    events = kb.show(BUS).events
    kb.add("taking the bus", {"ride-0": RIDES["ride-0"]})
    if by == "file":
        kb.ingest(write_sequences(corrected, "taking the bus", RIDES), replace=True)
    else:
        with pytest.raises(InputError, match="--merge"):
            kb.rename(BUS, "taking the bus")
        assert kb.rename(BUS, "taking the bus", merge=True).merged
        assert kb.ingest(corrected, replace=True).added == 0
    assert sizes(kb) == {"taking the bus": len(RIDES)}
    assert_corrections_hold(kb, "taking the bus", events)


def test_a_renamed_scenario_still_gets_the_files_with_its_old_name(kb, people):
    kb.ingest(people)
    kb.rename("making tea", "brewing")
    kb.rename("brewing", "tea")
    write_list(people / "0.md", MINORITIES[0])
    write_list(people / "new.md", MAJORITY)
    kb.ingest(people, replace=True)
    assert sizes(kb) == {"tea": 12}


def test_reusing_a_path_announces_what_goes_and_asks_before_corrections_do(kb, db, corrected):
    stored = everything(kb)
    write_sequences(corrected, "tea", TEA)
    [removal] = kb.preview(corrected, replace=True).removals
    assert (removal.scenario, removal.keys, removal.whole) == (BUS, list(RIDES), True)
    assert len(removal.corrections) == 3
    shown = run_kb("ingest", corrected, "--replace", "--dry-run", "--db", db).stdout
    assert all(word in shown for word in (BUS, "linger", "ride-7"))
    with pytest.raises(InputError, match=r"(?s)linger.*--yes"):
        kb.ingest(corrected, replace=True)
    assert everything(kb) == stored
    assert BUS in run_kb("ingest", corrected, "--replace", "--yes", "--db", db).stderr
    assert sizes(kb) == {"tea": len(TEA)}


def test_names_one_slip_apart_draw_a_remark(embedded):
    embedded.add("flying in an airplane", [MAJORITY])
    embedded.add("line 1", [MAJORITY])
    [remark] = embedded.add("fyling in an airplane", [MAJORITY]).notes
    assert "kb rename 'fyling in an airplane' 'flying in an airplane' --merge" in remark
    assert not embedded.add("line 2", [MAJORITY]).notes


RIDE = ["walk to the stop", "wait for the bus", "get on the bus", "pay the fare", "sit down"]
OTHERS = RIDES | {"same": RIDE}
ODD = [*RIDE[:3], "hum a tnue", "sit down"]
MENDED = [*RIDE[:3], "hum a tune", "sit down"]
JOINED = [*RIDE[:3], "go to the bus stop, then pay the fare", "sit down"]


def moved_steps(kb):
    """Return the key and wording of each later step in the event of a ride's first step."""
    query = """MATCH (q:Sequence)-[:HAS_STEP]->(t:Step)-[p:PARAPHRASE_OF]->(e:Event)
        MATCH (e)<-[:PARAPHRASE_OF]-(:Step {text: $first})
        WHERE t.slot > 1 AND NOT q.key STARTS WITH 'ride'
        RETURN DISTINCT q.key AS key, p.wording AS wording"""
    return [(row["key"], row["wording"]) for row in kb.cypher(query, {"first": RIDE[0]}).rows]


@pytest.mark.parametrize(
    ("steps", "named", "now", "expected"),
    [
        pytest.param(RIDE, 2, {"x": [*RIDE, "get off"]}, ("x", RIDE[1]), id="others are the same"),
        pytest.param(ODD, 4, {"x": MAJORITY, "y": MENDED}, ("y", "hum a tune"), id="ids shift"),
        pytest.param(
            ["hum a tune", *MENDED], 5, {"x": MENDED}, ("x", "hum a tune"), id="a repeat goes"
        ),
        pytest.param(
            JOINED,
            "go to the bus stop",
            {"x": [step.replace("then pay the", "then pay your") for step in JOINED]},
            ("x", "go to the bus stop"),
            id="the other part is edited",
        ),
        pytest.param(
            JOINED,
            4,
            {"x": [step.replace("go to", "wait, then go to") for step in JOINED]},
            ("x", "go to the bus stop"),
            id="a part is inserted",
        ),
        pytest.param(
            [*RIDE[:3], "pay the bus fare with the exact change, then sit down", "get off"],
            "4/2",
            {"x": [*RIDE[:3], "pay the bus fare with the exact change", "sit down", "get off"]},
            ("x", "sit down"),
            id="a part becomes a step",
        ),
    ],
)
def test_a_move_stays_with_its_very_step(embedded, tmp_path, steps, named, now, expected):
    kb, file = embedded, tmp_path / "rides.jsonl"
    kb.ingest(write_sequences(file, BUS, OTHERS | {"x": steps}))
    kb.induce()
    id = kb.sequences(BUS).sequences[-1].id
    kb.move(BUS, [f"{id}.{named}" if str(named)[0].isdigit() else named], to=RIDE[0])
    kb.ingest(write_sequences(file, BUS, OTHERS | now), replace=True)
    kb.induce()
    assert moved_steps(kb) == [expected]


def test_a_move_follows_a_typo_that_is_mended_throughout_a_log(embedded, tmp_path):
    kb, file = embedded, tmp_path / "log.jsonl"
    cases = [["send order", "recieve money", "close case"]] * 1500
    mended = [["send order", "receive money", "close case"]] * 1500
    others = {"other": ["receive money", "close case", "archive"]}
    kb.ingest(write_sequences(file, "sale", {f"a{n}": c for n, c in enumerate(cases)} | others))
    kb.induce()
    kb.move("sale", ["recieve money"], to="send order")
    write_sequences(file, "sale", {f"b{n}": c for n, c in enumerate(mended)} | others)
    kb.ingest(file, replace=True)
    kb.induce()
    assert sum(event.support > 1 for event in kb.show("sale").events) == 2


@pytest.mark.parametrize(
    "now",
    [
        ["Pay the bus fare.", "sit down", *RIDE[:3]],
        ["look up the timetable online", "lock the front door", *RIDE, "walk on to the office"],
    ],
    ids=["reordered", "extended"],
)
def test_a_correction_outlasts_a_large_edit_of_a_file_without_keys(embedded, tmp_path, now):
    kb, file = embedded, tmp_path / "ride.md"
    kb.ingest(write_list(file, RIDE, BUS))
    kb.induce()
    kb.relabel(BUS, "pay the fare", "settle up")
    kb.ingest(write_list(file, now, BUS), replace=True)
    kb.induce()
    assert "settle up" in labels(kb.show(BUS))


def test_a_move_follows_its_sequence_into_another_file(embedded, tmp_path):
    kb, files = embedded, [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    kb.ingest(write_sequences(files[0], BUS, OTHERS | {"x": MENDED}))
    kb.induce()
    kb.move(BUS, [f"{kb.sequences(BUS).sequences[-1].id}.4"], to=RIDE[0])
    write_sequences(files[0], BUS, OTHERS)
    write_sequences(files[1], BUS, {"y": MENDED})
    kb.ingest(*files, replace=True)
    kb.induce()
    assert moved_steps(kb) == [("y", "hum a tune")]


def test_a_name_that_is_mended_file_by_file_leaves_each_correction_once(kb, tmp_path):
    files = [write_list(tmp_path / f"{n}.md", MAJORITY, "makng tea") for n in range(3)]
    kb.ingest(*files)
    kb.induce()
    kb.relabel("makng tea", "add milk", "whiten")
    for file in files:
        kb.ingest(write_list(file, MAJORITY), replace=True)
    kb.induce()
    assert (sizes(kb), idle(kb, "making tea")) == ({"making tea": 3}, [False])
    assert "whiten" in labels(kb.show("making tea"))


def test_files_that_take_each_others_paths_keep_one_vote_each(kb, tmp_path):
    folder = tmp_path / "people"
    for number, steps in enumerate([MAJORITY, *MINORITIES]):
        write_list(folder / f"{number}.md", steps)
    kb.ingest(folder)
    for number in 2, 1, 0:
        (folder / f"{number}.md").rename(folder / f"{number + 1}.md")
    result = kb.ingest(folder)
    assert (result.added, result.missing) == (0, 0)
    write_list(folder / "1.md", [*MAJORITY, "wash up"])
    assert (kb.ingest(folder, replace=True).removed, sizes(kb)) == (1, {"making tea": 3})
