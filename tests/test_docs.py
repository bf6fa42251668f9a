"""The docs are true: their commands and queries run, and they cover every command."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter

import pytest
import typer

from kb import KnowledgeBase
from kb.cli import load_commands
from kb.english.wording import wording
from tests.helpers import BUS, EXAMPLES, ROOT, call_kb

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
WAIT, BOARD, PAY = "wait for the bus", "get on the bus", "pay the fare"
SIT, LEAVE = "sit down", "get off the bus"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[ROOT / page], re.DOTALL)


def commands(group=None, prefix="kb"):
    if group is None:
        group = typer.main.get_command(load_commands())
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


def recipe_rows(kb):
    """What each recipe must give, by its columns, worked out from the library's answers."""
    graph = kb.graph(BUS)
    events = {event.id: event for event in graph.events}
    (paying,) = (e for e in graph.events if PAY in {step.text for step in e.steps})
    sure = [(events[e.source], e) for e in graph.before if e.target == paying.id]
    earlier = [(a, e) for a, e in sure if e.confidence >= 0.8 and a.frequency >= 0.1]
    others = Counter(text for _, text in {(s.id, s.text) for s in paying.steps} if text != PAY)
    preceded = {edge.target for edge in graph.precedes}
    edges = [
        (events[e.source].label, events[e.target].label, e.confidence, e.against)
        for e in graph.precedes
    ]
    (driver,) = (p for p in kb.participants(scenario=BUS).participants if p.label == "driver")
    return {
        "label position confidence": sorted(
            ((a.label, a.position, e.confidence) for a, e in earlier), key=lambda row: row[1]
        ),
        "text times": sorted(others.items(), key=lambda row: (-row[1], row[0])),
        "label": sorted((event.label,) for event in graph.events if event.id not in preceded),
        "first second confidence against": sorted(edges, key=lambda row: (row[2], row))[:5],
        "scenario event": [(BUS, label) for label in sorted(driver.events)],
    }


def test_cypher_recipes_give_what_the_library_says(either_examples, examples):
    given, found = {"scenario": BUS, "step": PAY}, {}
    for query in blocks("docs/schema.md", "cypher"):
        parameters = {name: value for name, value in given.items() if f"${name}" in query}
        rows = either_examples.cypher(query, parameters).rows
        found[" ".join(rows[0])] = [tuple(row.values()) for row in rows]
    assert found == recipe_rows(examples)


def test_every_command_has_an_example_json_output_and_docs():
    for name, command in commands():
        assert "Example:" in command.help, name
        assert name == "kb mcp" or any("--json" in option.opts for option in command.params), name
        assert any(name in text for text in PAGES.values()), name


def example_lines():
    lines = [
        line
        for name, command in commands()
        if command.rich_help_panel in ("Ask", "Browse") or name.startswith("kb correct")
        for line in re.findall(r"Example: (kb .*)", command.help)
        if "--file" not in line and "correct undo" not in line
    ]
    for page in "docs/questions.md", "docs/reasoning.md":
        lines += re.findall(r'(?:^|`)(kb \w+ "[^`\n#]*)', PAGES[ROOT / page], re.MULTILINE)
    return list(dict.fromkeys(line.strip() for line in lines))


def run_example(line, store, *options):
    result = call_kb(*shlex.split(line)[1:], "--db", store, *options)
    assert result.exit_code == 0, (line, result.output)
    return result.stdout


def landmarks(kb, scenario, *steps):
    """Each of these steps by its event's id, so that no test depends on an event's label."""
    return {
        event.id: step
        for event in kb.show(scenario).events
        for step in steps
        if step in {wording(member.text) for member in event.steps}
    }


def test_the_examples_of_questions_give_right_answers(examples, examples_file):
    def told(events):
        return [marks[event["id"]] for event in events if event["id"] in marks]

    marks = landmarks(examples, BUS, WAIT, BOARD, PAY, SIT, LEAVE)
    marks |= landmarks(examples, "making tea", "boil the water", "drink the tea")
    answers = {}
    for line in example_lines():
        if not line.startswith("kb correct"):
            assert run_example(line, examples_file), line
            answers[line.removeprefix("kb ")] = json.loads(
                run_example(line, examples_file, "--json")
            )

    assert len(answers["scenarios"]["scenarios"]) == 4
    assert len(answers[f'sequences "{BUS}"']["sequences"]) == 20
    assert told(answers[f'show "{BUS}"']["events"]) == [WAIT, BOARD, PAY, SIT, LEAVE]
    assert told(answers['match "hop on"']["events"][:1]) == [BOARD]
    assert told(answers['before "pay the fare"']["events"]) == [WAIT, BOARD]
    assert told(answers[f'after "{PAY}" -s "{BUS}"']["events"]) == [SIT, LEAVE]
    assert told(answers['between "get on" "get off"']["events"]) == [PAY, SIT]
    assert answers['order "pay the fare" "sit down"']["relation"] == "before"
    assert answers['same "board" "get on the bus"']["same"]
    evidence = answers['explain "pay the fare" "sit down"']
    assert len(evidence["sequences_for"]) > 10 > 3 > len(evidence["sequences_against"])
    assert "fare" in {p["label"] for p in answers['participants "pay the fare"']["participants"]}
    assert PAY in told(answers['next "wait for the bus" "get on"']["events"][:2])
    assert (
        answers['choose "get on" --option "pay" --option "get off"']["options"][0]["text"] == "pay"
    )
    assert told(answers['missing "get on" "sit down" --at 1']["events"][:1]) == [PAY]
    assert answers['sort "pay the fare" "get off" "get on"']["steps"] == ["get on", PAY, "get off"]
    problems = answers['check "get off" "pay the fare" "get on"']["problems"]
    assert "misordered" in {problem["kind"] for problem in problems}
    assert told(answers['typical "making tea"']["events"]) == ["boil the water", "drink the tea"]
    assert len(answers['sample "making tea" --count 3 --seed 7']["sequences"]) == 3
    assert answers['ask "Do I sit down before paying the fare?"']["reply"] == "no"
    assert (
        answers['detect "I boiled some water and let the tea steep."']["scenario"] == "making tea"
    )
    story = answers['read "I waited for the bus. I got on and sat by the window."']
    assert [told(sentence["events"]) for sentence in story["sentences"]] == [[WAIT], [BOARD, SIT]]
    assert PAY in told(story["implied"])


@pytest.mark.parametrize(
    ("name", "holds"),
    [
        ("merge", lambda kb: kb.same("walk to the bus stop", WAIT, BUS).same),
        (
            "assert",
            lambda kb: kb.order("greet the driver", "thank the driver", BUS).probability == 1,
        ),
        ("forbid", lambda kb: kb.order(PAY, SIT, BUS).relation != "before"),
        ("move", lambda kb: kb.same("request your stop", "press the stop button", BUS).same),
        ("split", lambda kb: not kb.same("pay cash", PAY, BUS).same),
        ("relabel", lambda kb: kb.before(BOARD, BUS).match.label == "board"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_examples_of_corrections_take_effect(examples_file, tmp_path, name, holds):
    store = shutil.copy(examples_file, tmp_path)
    (line,) = (line for line in example_lines() if line.startswith(f"kb correct {name} "))
    run_example(line, store)
    with KnowledgeBase(store) as kb:
        (correction,) = kb.corrections(BUS).corrections
        assert correction.kind == name
        assert holds(kb)
    assert correction.description[:40] in run_example(f'kb correct list "{BUS}"', store)


def test_the_python_example_runs(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    (program,) = blocks("docs/questions.md", "python")
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert "get on the bus" in output.lower()


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
