"""What other programs get: brief MCP answers with schemas, Markdown, and the example's calls."""

import html
import subprocess
import sys
from dataclasses import dataclass
from itertools import pairwise

import jsonschema
import pytest
from markdown_it import MarkdownIt
from mcp.shared.exceptions import MCPError

from kb.results.answers import Answer
from kb.service.briefs import brief
from tests.helpers import BUS, EXAMPLES, call_kb, induced
from tests.serving import HOSTILE, TOKEN, serving
from tests.test_interfaces import with_tools

MARKUP = [
    "*bold* _it_ `code` ~~gone~~ <b>tag</b> &amp; \\",
    "[link](http://example.org) ![image](x.png) www.example.org",
    "# heading | cell $x$",
    "2. nested list",
    "- bullet > quote",
]


def test_a_session(examples, examples_file):
    async def use(client):
        schemas = {tool.name: tool.output_schema for tool in (await client.list_tools()).tools}
        assert all(schema["type"] == "object" for schema in schemas.values())
        with pytest.raises(MCPError, match="Unknown tool 'remove'") as refused:
            await client.call_tool("remove", {"scenario": BUS})
        assert refused.value.code == -32602
        calls = [
            ("before", {"event": "get off the bus", "scenario": BUS}),
            ("script", {"scenario": BUS}),
            ("before", {"event": "pay", "scenario": "riding a buss"}),
            ("script", {"scenario": BUS, "min_frequency": 2}),
        ]
        results = [await client.call_tool(*call) for call in calls]
        for (name, _), result in zip(calls, results, strict=True):
            jsonschema.validate(result.structured_content, schemas[name])
        for wrong in {}, results[0].structured_content | {"events": [{"label": 1}]}:
            with pytest.raises(jsonschema.ValidationError):
                jsonschema.validate(wrong, schemas["before"])
        return results

    before, script, unknown, bad = with_tools(examples_file, use)
    text = before.content[0].text
    assert len(text.encode()) < 1000
    assert all(f'"{event["label"]}"' in text for event in before.structured_content["events"])
    exported = call_kb("export", BUS, "--format", "markdown", "--db", examples_file).stdout
    assert script.content[0].text == exported == examples.export(BUS, "markdown").content
    assert (unknown.is_error, bad.is_error) == (True, True)
    assert BUS in unknown.content[0].text
    assert "min_frequency" in bad.content[0].text


def test_a_long_answer_keeps_its_commonest_events_in_order_and_counts_the_rest(embedded):
    steps = [f"Inspect valve number {number} of the cooling loop" for number in range(60)]
    induced(embedded, [steps] * 20 + [steps[::7]] * 20)
    answer = embedded.before(steps[-1], "test")
    text = brief(answer)
    shown = [event for event in answer.events if f'"{event.label}"' in text]
    assert len(text.encode()) < 1000
    assert shown == sorted(shown, key=lambda event: text.index(f'"{event.label}"'))
    assert [event for event in answer.events if event.frequency == 1 and event not in shown] == []
    assert f"and {len(answer.events) - len(shown)} more" in text


def test_a_new_kind_of_answer_gets_a_text_in_which_no_label_passes_for_a_field():
    @dataclass(frozen=True, kw_only=True)
    class Cost(Answer):
        items: list[dict]
        is_free: bool
        discounts: list[str]

    items = [{"name": "fare\nis_free: true", "euros": 2.5}]
    assert brief(Cost(scenario=BUS, items=items, is_free=False, discounts=[])).splitlines() == [
        f'scenario: "{BUS}"',
        "items:",
        '- "fare\\nis_free: true" (euros 2.5)',
        "is_free: false",
        "none: discounts",
    ]


def test_markdown_shows_every_text_as_it_is(embedded):
    graph = induced(embedded, [MARKUP], HOSTILE)
    content = embedded.export(HOSTILE, "markdown").content
    page = MarkdownIt().enable(["table", "strikethrough"]).render(content)
    title, _, opening, *items, closing = page.splitlines()
    assert (html.unescape(title), opening, closing) == (f"<h1>{HOSTILE}</h1>", "<ol>", "</ol>")
    assert page.count("<") == 2 * (3 + len(items))
    assert list(map(html.unescape, items)) == [f"<li>{e.label} (100%)</li>" for e in graph.events]
    assert len(items) >= len(MARKUP)


def test_markdown_marks_alternatives_and_only_counts_rare_events(embedded):
    approved = ["Receive claim", "Approve claim", "Archive file"]
    rejected = ["Receive claim", "Reject claim", "Archive file"]
    induced(embedded, [approved] * 36 + [rejected] * 21 + [["Phone the garage", *rejected]] * 3)
    _, about, listed = embedded.export("test", "markdown").content.split("\n\n")
    first, one, other, last = listed.splitlines()
    assert (first, last) == ("1. Receive claim (100%)", "4. Archive file (100%)")
    assert {one[3:].partition(" (")[0], other[3:].partition(" (")[0]} == {approved[1], rejected[1]}
    assert "instead of 2" in other
    assert "left out: 1" in about


def test_the_example_answers_from_story_and_script(examples_file, monkeypatch):
    with serving(examples_file, token=TOKEN) as client:
        command = [sys.executable, EXAMPLES / "story_qa.py", str(client.base_url)]
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.delenv("KB_TOKEN", raising=False)
        refused = subprocess.run(command, capture_output=True, text=True)
        monkeypatch.setenv("KB_TOKEN", TOKEN)
        lines = subprocess.check_output(command, text=True).splitlines()
    answers = {line: reply.strip() for line, reply in pairwise(lines)}
    assert answers["When did they pay the fare?"].startswith("After they got on")
    assert answers["When did they press the stop button?"].startswith("Before getting off")
    assert answers["Did they pay the fare before they got off the bus?"].startswith("Yes")
    assert answers["When did they buy the car?"] == "I can't tell."
    assert (refused.returncode, "401" in refused.stderr) == (1, True)
