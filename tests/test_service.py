"""`kb serve`: what it refuses by default, its limits, and changes to the store while it runs."""

import json
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest

from kb import InputError, KnowledgeBase
from kb.service.app import Access
from kb.service.catalogue import questions
from kb.service.replies import MAX_BATCH, MAX_BODY_BYTES
from tests.helpers import BUS, induced, run_kb, wipe
from tests.neo4j_server import local
from tests.serving import AUTHORISED, TOKEN, serving
from tests.test_cypher import SLOW

PAY = {"event": "pay the fare", "scenario": BUS}
JSON = {"Content-Type": "application/json"}
DOOR = [["find the key", "unlock the door", "walk in"]] * 2


@pytest.fixture(scope="module")
def default(examples_file):
    with serving(examples_file) as client:
        yield client


@pytest.fixture(scope="module")
def copy(examples_file, tmp_path_factory):
    return Path(shutil.copy(examples_file, tmp_path_factory.mktemp("served")))


@pytest.fixture(scope="module")
def permissive(copy):
    options = "--allow-writes", "--allow-cypher", "--allow-host", "kb.test"
    with serving(copy, *options, token=TOKEN) as client:
        client.headers.update(AUTHORISED)
        yield client


def refused(response, status):
    """The message of an error, which always has the same shape."""
    assert response.status_code == status, response.text
    assert set(response.json()) <= {"error", "nearest"}
    return response.json()["error"]


def test_every_error_has_one_shape(default):
    assert "event: Field required" in refused(default.get("/v1/before"), 400)
    assert "evnt" in refused(default.get("/v1/before", params=PAY | {"evnt": 1}), 400)
    assert "event" in refused(default.get("/v1/before?event=a&event=b"), 400)
    assert "limit" in refused(default.get("/v1/scenarios?limit=0"), 400)
    assert "5,000" in refused(default.post("/v1/before", json={"event": "a" * 5001}), 400)
    for body in b"{", b"[]", b"[" * 100_000, b'{"event": "\\ud800"}', b"\xff":
        assert "JSON" in refused(default.post("/v1/before", content=body), 400)
    refused(default.get("/v1/nothing"), 404)
    refused(default.delete("/v1/before"), 405)
    unknown = default.get("/v1/before", params=PAY | {"scenario": "riding a buss"})
    assert refused(unknown, 404)
    assert unknown.json()["nearest"] == [BUS]


def test_a_phrase_that_matches_nothing_is_an_answer(default):
    response = default.get("/v1/before", params=PAY | {"event": "feed the giraffe"})
    assert (response.status_code, response.json()["match"]) == (200, None)


def test_by_default_it_only_reads(default):
    for route in "ingest", "induce", "correct/merge":
        assert "--allow-writes" in refused(default.post(f"/v1/{route}", json={}), 403)
    assert "--allow-cypher" in refused(default.post("/v1/cypher", json={"query": "RETURN 1"}), 403)
    assert default.base_url.host == "127.0.0.1"


def test_other_hosts_and_sites_are_refused(default):
    for headers in (
        {"Host": "elsewhere.test"},
        {"Host": "localhost.elsewhere.test"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        response = default.get("/v1/scenarios", headers=headers)
        refused(response, 403)
        assert "access-control-allow-origin" not in response.headers
    own = {"Host": "localhost:1", "Origin": "http://localhost:1", "Sec-Fetch-Site": "same-origin"}
    assert default.get("/v1/scenarios", headers=own).status_code == 200


@pytest.mark.parametrize(
    "options", [{"host": "0.0.0.0"}, {"host": ""}, {"host_names": ("kb.test",)}, {"writes": True}]
)
def test_more_than_the_default_needs_a_token(options):
    with pytest.raises(InputError, match="KB_TOKEN"):
        Access(**options)
    assert Access(**options, token=TOKEN).knows_host("[::1]:8000")
    with pytest.raises(InputError):
        Access(**options, token="")


def test_a_token_guards_all_that_the_store_holds(permissive):
    for wrong in "", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", b"Bearer \xe9":
        refused(permissive.get("/v1/scenarios", headers={"Authorization": wrong}), 401)
    assert permissive.get("/v1/scenarios", headers={"Host": "kb.test"}).status_code == 200
    assert permissive.get("/health", headers={"Authorization": ""}).json() == {"status": "ok"}


def test_starting_fails_with_the_cause(examples_file, tmp_path):
    assert "no store at" in run_kb("serve", "--db", tmp_path / "typo.kb", timeout=120).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_kb("serve", "--db", examples_file, "--port", taken.getsockname()[1], timeout=120)
    assert (done.returncode, "--port" in done.stderr) == (1, True)


def test_sizes_are_limited(default):
    large = b" " * (MAX_BODY_BYTES + 1)
    assert f"{MAX_BODY_BYTES:,}" in refused(default.post("/v1/before", content=large), 413)
    refused(default.post("/v1/before", content=iter([large])), 413)  # of no stated length
    refused(default.post("/v1/batch", json=[{}] * (MAX_BATCH + 1)), 413)
    refused(default.get("/v1/before", params={"event": "a" * 40_000}), 414)


def test_a_batch_answers_in_order_around_a_bad_request(default):
    asked = [{"op": "before", **PAY}, {"op": "remove"}, 7, {"op": "after", **PAY}]
    first, *bad, last = default.post("/v1/batch", json=asked).json()
    assert [first, last] == [
        default.post(f"/v1/{op}", json=PAY).json() for op in ("before", "after")
    ]
    assert [list(error) for error in bad] == [["error"]] * 2


def test_callers_at_once_each_get_their_own_answer(default, examples):
    ids = [event.id for event in examples.show(BUS).events] * 3
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda id: default.get(f"/v1/before?event={id}").json(), ids))
    assert [answer["match"]["id"] for answer in answers] == ids


def test_pages_add_up_to_the_list(default):
    whole, paged, offset = default.get("/v1/sequences", params={"scenario": BUS}).json(), [], 0
    while offset is not None:
        query = {"scenario": BUS, "offset": offset, "limit": 7}
        page = default.get("/v1/sequences", params=query).json()
        paged, offset = paged + page["sequences"], page["next_offset"]
    assert (paged, page["total"]) == (whole["sequences"], 20)


def test_an_export_is_a_download(default, examples):
    response = default.get("/v1/export", params={"scenario": BUS, "format": "dot"})
    assert response.text == examples.export(BUS, "dot").content
    assert response.headers["content-disposition"].startswith("attachment")


def test_every_argument_is_described():
    for question in questions():
        for name, schema in question.arguments["properties"].items():
            assert schema.get("description"), f"{question.name}: add {name} to ARGUMENTS"


def test_it_follows_another_process(permissive, copy):
    def before():
        return permissive.get("/v1/before?event=walk+in&scenario=coming+home")

    refused(before(), 404)
    with KnowledgeBase(copy) as other:
        induced(other, DOOR, "coming home")
        assert len(before().json()["events"]) == 2
        other.add("coming home", [["park the car", *DOOR[0]]] * 3)
        assert before().json()["stale"]
        other.induce()
    assert (len(before().json()["events"]), before().json()["stale"]) == (3, False)


def test_ingest_induce_and_correct(permissive):
    def post(route, **body):
        return permissive.post(f"/v1/{route}", json=body)

    assert post("ingest", scenario="in/out", sequences=DOOR).json()["added"] == 2
    assert post("induce", scenarios=["in/out"]).json()["scenarios"][0]["events"] == 3
    assert post("correct/relabel", scenario="in/out", event="walk in", label="enter").is_success
    assert permissive.get("/v1/show?scenario=in/out").json()["events"][-1]["label"] == "enter"
    assert len(permissive.get("/v1/corrections?scenario=in/out").json()["corrections"]) == 1
    assert "path" in refused(post("ingest", scenario="a", sequences=DOOR, path="examples"), 400)
    assert "encoder" in refused(post("induce", encoder="examples"), 400)


def test_a_slow_query_holds_up_no_question(permissive):
    assert permissive.get("/v1/before", params=PAY).is_success
    assert permissive.post("/v1/cypher", json={"query": "RETURN 1"}).is_success
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(permissive.post, "/v1/cypher", json={"query": SLOW, "timeout": 2})
        time.sleep(0.5)
        assert all(permissive.get("/v1/before", params=PAY).is_success for _ in range(3))
        assert not slow.done()
        assert "timed out" in refused(slow.result(), 400)
    written = permissive.post("/v1/cypher", json={"query": "MATCH (e:Event) DETACH DELETE e"})
    assert "refused" in refused(written, 400)


def test_a_query_that_crashes_the_engine_spares_the_service(permissive):
    def cypher(query):
        return permissive.post("/v1/cypher", content=json.dumps({"query": query}), headers=JSON)

    refused(cypher("RETURN date('99999-01-01')"), 400)
    refused(cypher("RETURN '\ud800'"), 400)
    assert cypher("RETURN 1 AS one").json() == {
        "rows": [{"one": 1}],
        "truncated": False,
        "bound": None,
    }


def test_trouble_with_the_store_names_no_path(tmp_path):
    path = tmp_path / "later.kb"
    with serving(path, "--allow-writes", token=TOKEN) as client:
        empty = refused(client.get("/v1/scenarios", headers=AUTHORISED), 404)
        path.write_text("not a store")
        broken = refused(client.get("/v1/before?event=pay", headers=AUTHORISED), 503)
    assert tmp_path.name not in empty + broken


def test_it_outlives_a_neo4j_restart(neo4j):
    restartable = nullcontext(neo4j) if neo4j.stopped else local.run_temporary(neo4j.password)
    with restartable as server:
        wipe(server)
        with serving(server.uri) as client:
            with KnowledgeBase(server.uri) as kb:
                induced(kb, DOOR)
            answer = client.get("/v1/before?event=walk+in").json()
            assert len(answer["events"]) == 2
            assert client.get("/v1/scenarios").is_success
            with server.stopped():
                assert server.uri not in refused(client.get("/v1/before?event=walk+in"), 503)
            assert client.get("/v1/before?event=walk+in").json() == answer
            assert client.get("/v1/scenarios").is_success  # on a connection that never saw it down


def test_schemathesis_finds_no_fault(permissive, tmp_path):
    """It also checks statuses and bodies against the OpenAPI description."""
    (tmp_path / "schemathesis.toml").write_text(f"[parameters]\nscenario = {json.dumps(BUS)}\n")
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [
        Path(sys.executable).with_name("schemathesis"),
        *("run", str(permissive.base_url.join("/openapi.json"))),
        *("--header", f"Authorization: Bearer {TOKEN}", "--checks", checks),
        *("--phases", "fuzzing", "--max-examples", "8", "--seed", "1"),
        *("--suppress-health-check", "all", "--request-timeout", "120"),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:]
