"""The docs are true: their commands and queries run, and they cover every command."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from inspect import get_annotations
from itertools import takewhile

import pytest

from kb import KnowledgeBase
from kb.english.wording import wording
from scripts import reference
from scripts.reference import commands
from tests.helpers import BUS, EXAMPLES, ROOT, call_kb

PAGES = {path: path.read_text() for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
FENCE = r"```(\w*) ?([^\n]*)\n(.*?)```"
WAIT, BOARD, PAY = "wait for the bus", "get on the bus", "pay the fare"
SIT, LEAVE = "sit down", "get off the bus"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[ROOT / page], re.DOTALL)


def command_lines(script):
    """The words of each `kb` command in a shell script, up to any redirection."""
    for line in re.findall(r"^kb .*", script.replace("\\\n", ""), re.MULTILINE):
        yield list(takewhile(lambda word: word not in (">", "&"), shlex.split(line, comments=True)))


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


def test_every_command_has_an_example_and_json_output():
    for name, command, _ in commands():
        assert "Example:" in command.help, name
        assert name == "kb mcp" or any("--json" in option.opts for option in command.params), name


def example_lines():
    return [
        line
        for name, command, _ in commands()
        if command.rich_help_panel in ("Ask", "Browse") or name.startswith("kb correct")
        for line in re.findall(r"Example: (kb .*)", command.help)
        if "--file" not in line and "correct undo" not in line
    ]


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
    assert told(answers[f'before "{PAY}" -s "{BUS}"']["events"]) == [WAIT, BOARD]
    assert told(answers[f'after "{PAY}" -s "{BUS}"']["events"]) == [SIT, LEAVE]
    assert told(answers['between "get on the bus" "get off"']["events"]) == [PAY, SIT]
    assert answers['order "pay the fare" "sit down"']["relation"] == "before"
    assert answers['same "board" "get on the bus"']["same"]
    evidence = answers['explain "pay the fare" "sit down"']
    assert len(evidence["sequences_for"]) > 10 > 3 > len(evidence["sequences_against"])
    assert "fare" in {
        p["label"] for p in answers[f'participants "{PAY}" -s "{BUS}"']["participants"]
    }
    assert PAY in told(answers['next "wait for the bus" "get on"']["events"][:2])
    choice = answers[f'choose "{BOARD}" --option "{PAY}" --option "get off"']
    assert choice["options"][0]["text"] == PAY
    assert told(answers['missing "get on the bus" "sit down" "get off" --at 1']["events"][:1]) == [
        PAY
    ]
    assert answers[f'sort "{PAY}" "get off" "{WAIT}"']["steps"] == [WAIT, PAY, "get off"]
    problems = answers[f'check "{BOARD}" "{WAIT}" "{SIT}" "get off"']["problems"]
    assert "misordered" in {problem["kind"] for problem in problems}
    assert told(answers['typical "making tea"']["events"]) == ["boil the water", "drink the tea"]
    assert len(answers['sample "making tea" --count 3 --seed 7']["sequences"]) == 3
    assert answers['ask "Do I sit down before paying the fare?"']["reply"] == "no"
    assert (
        answers['detect "I boiled some water and let the tea steep."']["scenario"] == "making tea"
    )
    story = answers['read "I waited for the bus. I sat by the window and got off downtown."']
    assert [set(told(each["events"])) for each in story["sentences"]] == [{WAIT}, {SIT, LEAVE}]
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
    (program,) = blocks("docs/python.md", "python")
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert "get on the bus" in output.lower()


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Does what a page says, in a new folder, and gives each command's last output by its name.

    A block with a file's name after its language is saved, and one of `sh` alone is run.
    """
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def follow(page):
        outputs = {}
        for language, name, content in re.findall(FENCE, PAGES[ROOT / "docs" / page], re.DOTALL):
            if "." in name:
                (tmp_path / name).write_text(content)
            for words in command_lines(content) if (language, name) == ("sh", "") else ():
                result = call_kb(*words[1:])
                assert result.exit_code == 0, (words, result.output)
                outputs[words[1]] = result.stdout
        return outputs

    return follow


def test_the_tutorial_goes_as_it_says(follow):
    outputs = follow("tutorial.md")
    (shown,) = blocks("docs/tutorial.md", "text")
    assert shown.splitlines()[0] in outputs["before"]
    for label in re.findall(r"^([a-z ]+?)(?: \(optional\))? +█", shown, re.MULTILINE):
        assert label in outputs["before"]
    assert outputs["ask"].startswith("No")
    assert PAY in outputs["read"].partition("implied")[2]
    assert "take out your card" in outputs["typical"]
    with KnowledgeBase() as kb:
        filling = kb.before("fill the can at the tap", "watering plants").match
    assert (filling.label, filling.support) == ("fill the watering can", 3)


def test_the_guide_for_agents_goes_as_it_says(follow):
    outputs = follow("agents.md")
    assert json.loads(outputs["ask"])["reply"] == "after getting on"
    assert PAY in outputs["export"]


def test_the_guide_for_procedures_goes_as_it_says(follow, tmp_path):
    assert "misordered" in follow("procedures.md")["check"]
    assert "deploy to staging" in (tmp_path / "releasing.html").read_text()
    with KnowledgeBase() as kb:
        assert kb.order("deploy to staging", "deploy to production").probability == 1


def test_the_guide_for_comparing_goes_as_it_says(follow):
    assert "levenshtein" in follow("comparing.md")["eval"]


def test_every_command_in_the_manual_exists_with_its_options():
    options = {
        name: {spelling for each in command.params for spelling in each.opts}
        for name, command, _ in commands()
    }
    for page, text in PAGES.items():
        scripts = [code for kind, _, code in re.findall(FENCE, text, re.DOTALL) if kind == "sh"]
        for words in command_lines("\n".join(scripts)):
            name = " ".join(words[:2] if " ".join(words[:2]) in options else words[:3])
            assert {word for word in words if word.startswith("--")} <= options[name], page


def test_the_generated_pages_are_up_to_date():
    for page, text in reference.pages().items():
        assert PAGES[page] == text, "Run `make docs`."


def test_every_field_of_a_result_is_listed():
    listed = PAGES[ROOT / "docs" / "results.md"]
    for kind in reference.result_types():
        section = listed.split(f"## {kind.__name__}\n")[1].split("\n## ")[0]
        assert re.findall(r"^- `(\w+):", section, re.MULTILINE) == list(get_annotations(kind)), kind


def anchors(page):
    prose = re.sub(FENCE, "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {file}#{anchor}"
