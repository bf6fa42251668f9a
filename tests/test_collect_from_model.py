"""`kb collect`, against a server on loopback that answers and fails as it is told to."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from kb import EndpointError, InputError, SetupError
from kb.collecting.prompting import steps_in
from tests.helpers import BUS, KB, call_kb, example

RIDES = example("riding-a-bus.jsonl")
KEY = "sk-meant-for-this-server"
SOON = {"Retry-After": "0.01"}


def said(content, reason="stop"):
    return 200, {}, {"choices": [{"message": {"content": content}, "finish_reason": reason}]}


def listed(steps, reason="stop"):
    return said("\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1)), reason)


def failed(status, message="no", headers=None):
    return status, headers or {}, {"error": {"message": message}}


@contextmanager
def mock(*replies):
    """A server that gives these replies in turn. A function is called for its reply."""
    waiting = list(replies)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.requests.append((self.headers, body))
            reply = waiting.pop(0)
            if (reply := reply() if callable(reply) else reply) is None:
                return  # which hangs up
            status, headers, content = reply
            data = (content if isinstance(content, str) else json.dumps(content)).encode()
            self.send_response(status)
            for header in (headers | {"Content-Length": len(data)}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def _no_key(monkeypatch):
    monkeypatch.delenv("KB_COLLECT_API_KEY", raising=False)


def collect(kb, server, count, model="small", parallel=1):
    result = kb.collect(BUS, endpoint=server.url, model=model, count=count, parallel=parallel)
    return result.scenarios[0]


def test_lists_are_marked_and_a_second_run_asks_only_for_the_rest(kb):
    kb.add(BUS, RIDES[10:12])
    with mock(*map(listed, RIDES[:2]), failed(400, "the prompt is too long")) as server:  # noqa: SIM117
        with pytest.raises(EndpointError, match=r"(?s)too long.*2 of 5"):
            collect(kb, server, 5)
    with mock(*map(listed, RIDES[1:5])) as server:
        result = collect(kb, server, 5)
        assert collect(kb, server, 5).added == 0
    assert (result.added, result.already_present, result.repeats) == (3, 2, 1)
    assert len({body["messages"][0]["content"] for _, body in server.requests}) > 2
    assert {body["model"] for _, body in server.requests} == {"small"}
    assert kb.remove(origin="model:small").sequences == 5
    assert len(kb.sequences(BUS).sequences) == 2


def test_junk_and_repeats_are_dropped_and_counted(embedded):
    junk = said("I can't help with that."), said(None), listed(RIDES[1], "length")
    again = listed([f"{step.upper()}!" for step in RIDES[0]])
    with mock(listed(RIDES[0]), *junk, again, listed(RIDES[2])) as server:
        result = collect(embedded, server, 2)
    assert (result.added, result.junk, result.repeats, result.missing) == (2, 3, 1, 0)


def test_a_model_that_gives_nothing_usable_is_given_up(tmp_path):
    with mock(*[said("No.")] * 30) as server:
        options = "--endpoint", server.url, "--model", "m", "--db", tmp_path / "s.kb", "--json"
        result = call_kb("collect", BUS, *options)
    assert (result.exit_code, len(server.requests)) == (1, 10)
    assert json.loads(result.stdout)["scenarios"][0]["missing"] == 25


@pytest.mark.parametrize(
    ("answer", "steps"),
    [
        ("You need:\n- tea\n- water\n\n1. boil\n   - a lot\n2. pour.\n3) **drink**", True),
        ("<think>1. hm\n2. so</think>\nStep 1: boil\n**Step 2:** pour\n### 3. drink", True),
        ("* *boil*\n* pour\n* drink", True),
        ("1. tea\n2. cup\n3. water\n\n1. boil\n2. pour\n3. drink", False),
        ("1. boil\n2. pour\n3. pour\n4. drink", False),
        ("1. boil\n2. pour\n3. boil\n4. pour\n5. boil\n6. drink", False),
        (f"1. boil\n2. {'pour ' * 50}\n3. drink", False),
        ("1. boil\n2. \x1b[2Jpour\n3. drink", False),
        ("1. boil\n2. ...\n3. drink", False),
        ("1. boil\n2. drink", False),
    ],
)
def test_reading_an_answer(answer, steps):
    assert steps_in(answer) == (("boil", "pour", "drink") if steps else None)


def test_explanations_are_dropped_where_headings_say_the_steps():
    explained = (
        "1. **Boil water**: Use a kettle.\n2. **Add 2*3 leaves:** No more.\n3. Drink: Slowly."
    )
    assert steps_in(explained) == ("Boil water", "Add 2*3 leaves", "Drink")
    assert steps_in("1. Guest: order\n2. Cook: fry\n3. Waiter: serve")[0] == "Guest: order"


def test_requests_run_together_and_those_under_way_at_a_failure_are_kept(embedded):
    together = threading.Barrier(3, timeout=60)

    def once_all_ask(reply):
        return lambda: (together.wait(), reply)[1]

    replies = failed(403), listed(RIDES[0]), listed(RIDES[1])
    with mock(*map(once_all_ask, replies)) as server, pytest.raises(EndpointError, match="403"):
        collect(embedded, server, 3, parallel=3)
    assert len(embedded.sequences(BUS).sequences) == 2


def test_limits_and_passing_faults_are_retried(embedded):
    faults = None, failed(429, headers=SOON), failed(503, headers=SOON)
    with mock(*faults, listed(RIDES[0])) as server:
        assert collect(embedded, server, 1).added == 1


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([failed(401)], "Set KB_COLLECT_API_KEY"),
        ([failed(404, "no such model")], "/v1.*no such model"),
        ([failed(429, "out of quota", SOON)] * 6, "out of quota"),
        ([(200, {}, "<html>Welcome</html>")], "not answer with a chat completion"),
        ([(200, {}, {"choices": []})], "not answer with a chat completion"),
    ],
)
def test_lasting_faults_name_their_cause(embedded, replies, cause):
    with mock(*replies) as server, pytest.raises(EndpointError, match=cause):
        collect(embedded, server, 1)
    assert len(server.requests) == len(replies)


@pytest.mark.parametrize("key", ["", KEY])
def test_nothing_of_another_provider_is_sent_and_no_proxy_sees_plain_http(
    embedded, monkeypatch, key
):
    for name in "API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID":
        monkeypatch.setenv(f"OPENAI_{name}", "foreign")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: foreign\nUser-Agent: foreign")
    monkeypatch.setenv("KB_COLLECT_API_KEY", key)
    with mock(listed(RIDES[0])) as server, mock(listed(RIDES[0])) as other:
        for name in "OPENAI_BASE_URL", "http_proxy", "all_proxy":
            monkeypatch.setenv(name, other.url)
        for name in "no_proxy", "NO_PROXY":
            monkeypatch.delenv(name, raising=False)
        collect(embedded, server, 1)
    ((headers, _),) = server.requests
    assert headers["Authorization"] == (f"Bearer {key}" if key else None)
    assert "foreign" not in str(headers)
    assert not other.requests


def test_a_redirect_is_not_followed(embedded):
    with mock(listed(RIDES[0])) as other:
        moved = failed(307, headers={"Location": f"{other.url}/chat/completions"})
        with mock(moved) as server, pytest.raises(EndpointError, match="redirect"):
            collect(embedded, server, 1)
    assert not other.requests


def test_a_key_that_the_server_echoes_is_neither_shown_nor_stored(embedded, monkeypatch, tmp_path):
    monkeypatch.setenv("KB_COLLECT_API_KEY", KEY)
    replies = listed([*RIDES[0], f"say {KEY}"]), listed(RIDES[1]), failed(400, f"bad: x{KEY}x")
    with mock(*replies) as server, pytest.raises(EndpointError, match="bad") as raised:
        collect(embedded, server, 2)
    assert KEY not in str(raised.value)
    assert KEY not in Path(embedded.dump(tmp_path / "dump.jsonl").path).read_text()


@pytest.mark.parametrize(
    ("endpoint", "key", "cause"),
    [
        ("http://models.invalid/v1", KEY, "unencrypted"),
        ("http://localhost.invalid/v1", KEY, "unencrypted"),
        (f"https://me:{KEY}@models.invalid/v1", "", "without a user"),
        (f"https://models.invalid/v1?key={KEY}", "", "without a user"),
        ("https://models.invalid/v1", f"{KEY}\nX: y", "ASCII"),
        ("models.invalid", "", "must be an address"),
        ("", "", "must be an address"),
    ],
)
def test_unsafe_endpoints_are_refused_before_any_request(
    embedded, monkeypatch, endpoint, key, cause
):
    monkeypatch.setenv("KB_COLLECT_API_KEY", key)
    monkeypatch.setattr("socket.getaddrinfo", None)  # so that a miss connects to nothing
    with pytest.raises(InputError, match=cause) as raised:
        embedded.collect(BUS, endpoint=endpoint, model="m")
    assert KEY not in str(raised.value)


def test_a_missing_client_names_the_extra(embedded, monkeypatch):
    monkeypatch.delitem(sys.modules, "kb.collecting.endpoint", raising=False)
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(SetupError, match=r"scriptkb\[collect\]"):
        embedded.collect(BUS, endpoint="", model="m")


def test_ctrl_c_waits_for_no_request_and_keeps_what_has_come(embedded, tmp_path):
    asked, released = threading.Event(), threading.Event()

    def hanging():
        asked.set()
        released.wait()

    with mock(listed(RIDES[0]), hanging) as server:
        options = "--endpoint", server.url, "--model", "m", "--parallel", "1"
        with subprocess.Popen(
            [KB, "collect", BUS, *options, "--db", tmp_path / "embedded.kb"]
        ) as kb:
            try:
                assert asked.wait(60)
                kb.send_signal(signal.SIGINT)
                assert kb.wait(120) == 130
            finally:
                released.set()
                kb.kill()
    assert len(embedded.sequences(BUS).sequences) == 1
