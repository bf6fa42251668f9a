"""HTTP, MCP, the command and the library give equal answers, from either store."""

import asyncio
import json
import os
import subprocess

from mcp import Client, StdioServerParameters

from kb.knowledge_base import QUESTIONS
from kb.results.encoding import to_json
from kb.service.replies import MAX_TOOL_ANSWER_BYTES
from tests.helpers import BUS, KB, call_kb, run_kb
from tests.serving import serving

_CLIENT = {"name": "test", "version": "1"}
_PAIR = {"first": "hand over the fare", "second": "get off"}
_STEPS = {"steps": ["wait for the bus", "sit down", "get on"]}
_STORY = {"text": "I waited for the bus. I got on it and sat by the window."}
ASKED = {
    **dict.fromkeys(["match", "before", "after"], {"event": "hand over the fare"}),  # noqa: RUF024
    **dict.fromkeys(["order", "same", "explain", "between"], _PAIR),
    **dict.fromkeys(["next", "missing", "sort", "check"], _STEPS),
    **dict.fromkeys(["detect", "read"], _STORY),
    "role": {"role": "with", "event": "pay"},
    "suppose": {"situation": "the bus is full"},
    "choose": _STEPS | {"options": ["pay", "get off"]},
    "ask": {"question": "What happens before I pay the fare?"},
}


def request(op):
    return ASKED.get(op, {}) | {"scenario": BUS}


def command_words(arguments):
    flags = {"options": "--option", "scenario": "--scenario", "context": "--context"}
    words = []
    for name, value in arguments.items():
        for text in value if isinstance(value, list) else [value]:
            if text is True:
                words.append(f"--{name}")
            else:
                words += [flags[name], text] if name in flags else [text]
    return words


def expected(knowledge_base):
    return {op: to_json(getattr(knowledge_base, op)(**request(op))) for op in QUESTIONS}


def with_tools(db, use):
    async def run():
        server = StdioServerParameters(command=KB, args=["mcp", "--db", str(db)], env=os.environ)
        async with Client(server) as client:
            return await use(client)

    return asyncio.run(run())


def test_http(examples_db, either_examples):
    with serving(examples_db) as client:
        for op, answer in expected(either_examples).items():
            assert client.get(f"/v1/{op}", params=request(op)).content == answer, op
            assert client.post(f"/v1/{op}", json=request(op)).content == answer, op
        for op in "show", "sequences":
            listed = to_json(getattr(either_examples, op)(BUS))
            assert client.get(f"/v1/{op}", params={"scenario": BUS}).content == listed
        assert client.get("/v1/scenarios").content == to_json(either_examples.scenarios())
        assert client.get("/v1/next", params={"scenario": BUS}).json()["events"]


def test_mcp(examples_db, either_examples):
    async def ask_all(client):
        return {op: await client.call_tool(op, request(op)) for op in QUESTIONS}

    results = with_tools(examples_db, ask_all)
    for op, answer in expected(either_examples).items():
        assert BUS in results[op].content[0].text, op
        assert len(results[op].content[0].text.encode()) < len(answer), op
        assert results[op].structured_content == json.loads(answer)


def test_commands(examples_db, either_examples):
    answers = expected(either_examples)
    for op, answer in answers.items():
        done = call_kb(op, *command_words(request(op)), "--json", "--db", examples_db)
        assert done.stdout_bytes == answer + b"\n", op
    lines = "".join(json.dumps({"op": op, **request(op)}) + "\n" for op in answers)
    batch = run_kb("batch", "--db", examples_db, stdin=lines)
    assert batch.stdout.encode().splitlines() == list(answers.values())


def test_tools_only_read_name_their_errors_and_keep_answers_short(examples_file):
    async def use(client):
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {*QUESTIONS, "scenarios", "script"}
        assert all(tool.annotations.read_only_hint and tool.description for tool in tools)
        for name, arguments, cause in (
            ("before", {}, "event: Field required"),
            ("before", {"event": "pay", "scenario": "riding a buss"}, BUS),
            ("scenarios", {"limit": 0}, "limit"),
        ):
            result = await client.call_tool(name, arguments)
            assert result.is_error
            assert cause in result.structured_content["error"]
        page = (await client.call_tool("scenarios", {"limit": 3})).structured_content
        assert (len(page["scenarios"]), page["next_offset"]) == (3, 3)
        return await client.call_tool("sample", {"scenario": BUS, "count": 500})

    long = with_tools(examples_file, use)
    answer = long.structured_content
    assert len(long.content[0].text.encode()) <= MAX_TOOL_ANSWER_BYTES
    assert len(answer["sequences"]) + answer["omitted"]["sequences"] == 500


def test_several_servers_share_a_store_and_exit_when_their_input_closes(examples_file):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello | {"clientInfo": _CLIENT}},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "scenarios"}},
    ]
    command = [KB, "mcp", "--db", examples_file]
    servers = [
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in "ab"
    ]
    for server in servers:
        for message in messages:
            server.stdin.write(to_json({"jsonrpc": "2.0", **message}) + b"\n")
            server.stdin.flush()
            reply = server.stdout.readline() if "id" in message else None
        assert BUS.encode() in reply
    for server in servers:
        assert server.communicate(timeout=60) == (b"", None)
        assert server.returncode == 0
