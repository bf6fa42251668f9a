"""Steps that come with event labels, from files and from the library."""

import json
from collections import defaultdict
from itertools import pairwise

import pytest

from kb import InputError, NotFoundError
from kb.library import scripts
from kb.loaders import load
from tests.helpers import call_kb, directly, labels

BUS, CAKE = "riding on a bus", "baking a cake"

RIDES = [
    {"wait at the stop": "wait", "get on the bus": "on", "pay": "fare", "get off": "off"},
    {"stand around": "wait", "get on the bus": "on", "pay the driver": "tip", "hop out": "off"},
    {"wait at the stop": None, "board and pay": ["on", "fare"], "yawn": [], "get off": "off"},
    {"get on bus": None, "read a newspaper": None, "leave": "off"},
]


def write(path, rides, scenario="ride"):
    lines = (
        {"scenario": scenario, "id": f"{path.stem}{n}", "steps": [*r], "events": [*r.values()]}
        for n, r in enumerate(rides)
    )
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


def groups(kb, scenario="ride"):
    kb.induce()
    return sorted(sorted({step.text for step in e.steps}) for e in kb.show(scenario).events)


def test_labels_decide_the_events_and_other_steps_attach_or_make_their_own(kb, tmp_path):
    kb.ingest(write(tmp_path / "a.jsonl", RIDES))
    assert groups(kb) == [
        ["board and pay", "get on bus", "get on the bus"],
        ["board and pay", "pay"],
        ["get off", "hop out", "leave"],
        ["pay the driver"],
        ["read a newspaper"],
        ["stand around", "wait at the stop"],
    ]
    assert [step.text for step in kb.show("ride").unassigned] == ["yawn"]
    assert kb.sequences("ride").sequences[2].events == [None, ("on", "fare"), (), ("off",)]


def test_labels_bind_within_their_source_alone(embedded, tmp_path):
    first = [{"get on the bus": "A", "pay the fare": "B", "get off the bus": "C"}] * 2
    second = [{"pay fare": "A", "read a newspaper": "B", "get off bus": "x"}] * 2
    embedded.ingest(write(tmp_path / "a.jsonl", first), write(tmp_path / "b.jsonl", second))
    assert groups(embedded) == [
        ["get off bus", "get off the bus"],
        ["get on the bus"],
        ["pay fare", "pay the fare"],
        ["read a newspaper"],
    ]


def test_corrections_outrank_labels_and_an_edited_label_counts(embedded, tmp_path):
    file = write(tmp_path / "a.jsonl", RIDES[:2])
    embedded.ingest(file)
    assert ["pay"] in groups(embedded)
    embedded.merge("ride", "pay", "pay the driver")
    embedded.split("ride", ["hop out"])
    assert {("pay", "pay the driver"), ("hop out",)} <= set(map(tuple, groups(embedded)))

    embedded.ingest(file)
    assert not embedded.scenarios().scenarios[0].stale
    embedded.ingest(write(file, [RIDES[0], RIDES[1] | {"stand around": "loiter at the stop"}]))
    assert ["stand around"] in groups(embedded)
    assert "loiter at the stop" in labels(embedded.show("ride"))
    embedded.ingest(file, ignore_labels=True)
    assert [s.events for s in embedded.sequences("ride").sequences] == [None, None]


ROWS = "1,get on,on\n1,pay and sit,pay | sit\n1,yawn,\n2,board,on\u00a0\n2,leave,off\n"


@pytest.mark.parametrize(
    ("header", "options"),
    [("event", {}), ("Label", {}), ("event_label", {}), ("kind", {"label_column": "kind"})],
)
def test_a_table_has_its_labels_in_a_column(tmp_path, header, options):
    (file := tmp_path / "ride.csv").write_text(f"id,step,{header}\n{ROWS}")
    assert [s.labels.steps for s in load([file], None, options).sequences] == [
        (("on",), ("pay", "sit"), None),
        (("on",), ("off",)),
    ]


def test_labels_may_be_whole_numbers(tmp_path):
    (file := tmp_path / "ride.jsonl").write_text('{"steps": ["x", "y"], "events": [0, [1, "2"]]}')
    assert load([file]).sequences[0].labels.steps == (("0",), ("1", "2"))


def test_eval_does_not_take_an_open_step_for_one_of_no_event(embedded, tmp_path):
    whole = {"wait at the stop": "wait", "pay the fare": "pay", "get off the bus": "off"}
    embedded.ingest(write(tmp_path / "a.jsonl", [whole] * 3 + [whole | {"pay the fare": None}] * 3))
    embedded.close()
    gone = "MATCH (q:Sequence {key: 'a0'})-[:HAS_STEP]->(s:Step) DETACH DELETE s"
    directly(embedded._store.address, gone)  # which leaves a sequence with no step to score
    figures = embedded.evaluate(measures=["paraphrase", "order"]).figures
    [system] = next(figure for figure in figures if figure.name == "b_cubed").systems
    assert system.scenarios["ride"].value == 1


def test_a_label_of_the_whole_case_is_no_event_label(tmp_path):
    rows = "1,get on,good\n1,pay,good\n2,board,bad\n2,leave,bad\n"
    (file := tmp_path / "ride.csv").write_text(f"id,activity,label\n{rows}")
    assert [sequence.labels for sequence in load([file]).sequences] == [None, None]


@pytest.mark.parametrize("events", [["a"], "ab", ["a", {}], ["a", [None]], ["a", "b" * 5000]])
def test_bad_labels_are_refused_with_their_place(tmp_path, events):
    (file := tmp_path / "ride.jsonl").write_text(
        json.dumps({"steps": ["x", "y"], "events": events})
    )
    with pytest.raises(InputError, match="line 1"):
        load([file])
    assert load([file], None, {"ignore_labels": True}).sequences[0].steps == ("x", "y")


def test_a_library_scenario_has_the_events_names_and_alternatives_of_its_script(db, kb):
    script = next(script for script in scripts().values() if script.alternatives)
    assert "Added" in call_kb("ingest", "--library", script.name.upper(), "--db", db).stdout
    assert kb.ingest_library(script.name).already_present == len(script.sequences)
    kb.induce()

    wanted = defaultdict(set)
    for step in (step for steps in script.sequences for step in steps):
        for key in step.events:
            wanted[script.events[key].lower()].add(step.text)
    graph = kb.show(script.name)
    assert {e.label.lower(): {step.text for step in e.steps} for e in graph.events} == wanted
    name = {event.id: event.label.lower() for event in graph.events}
    either = {script.events[key].lower() for key in script.alternatives[0][:2]}
    assert either in [{name[link.source], name[link.target]} for link in graph.alternatives]
    assert kb.typical(script.name).model_written == 1
    assert kb.remove(origin="library").sequences == len(script.sequences)
    assert kb.scenarios().scenarios == []


def test_an_unknown_library_scenario_is_refused_with_the_nearest(embedded):
    with pytest.raises(NotFoundError) as refusal:
        embedded.ingest_library(CAKE, "riding a bus")
    assert BUS in refusal.value.nearest


def test_peoples_sequences_join_the_library_and_outweigh_it_by_degrees(embedded):
    embedded.ingest_library(CAKE)
    own = ["mix the batter", "pour the batter into the pan", "preheat the oven", "frost the cake"]
    chances = []
    for count in 0, 1, 3, 9:
        if count:
            more = {str(n): [f"wash {'my ' * n}hands", *own] for n in range(count)}
            embedded.add(CAKE, more)
        embedded.induce()
        chances.append(embedded.order("mix the batter", "preheat the oven", CAKE))
    assert (chances[0].relation, chances[-1].relation) == ("after", "before")
    assert all(one.probability < later.probability for one, later in pairwise(chances))
    graph = embedded.show(CAKE)
    assert graph.flagged == []
    mixing = next(event for event in graph.events if event.label == "mix the batter")
    assert {step.sequence.startswith("library") for step in mixing.steps} == {True, False}
    assert embedded.next(own[:2], CAKE).events[0].label == "preheat the oven"

    # An index that is rebuilt from the graph has the same weights.
    embedded.close()
    directly(embedded._store.address, "MATCH (m:Model) DELETE m")
    assert embedded.order("mix the batter", "preheat the oven", CAKE) == chances[-1]
