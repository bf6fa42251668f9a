"""The routes that the explorer and the API's docs rest on: examples, uploads and progress."""

import gzip
import io
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from openpyxl import Workbook

from kb import KnowledgeBase
from kb.loaders import Upload
from kb.service.app import Access, create_app
from kb.service.replies import MAX_INGEST_BYTES
from tests.helpers import EXAMPLES
from tests.serving import AUTHORISED, TOKEN

TABLE = b"who,what\na,find the key\na,unlock the door\nb,find the key\nb,walk in\n"
COLUMNS = {"step_column": "what", "case_column": "who"}


def client_of(path, **access):
    return TestClient(create_app(str(path), Access(token=TOKEN, **access)), "http://localhost")


@pytest.fixture
def client(tmp_path):
    with client_of(tmp_path / "scripts.kb", writes=True, cypher=True) as opened:
        opened.headers.update(AUTHORISED)
        yield opened


def upload(client, route, name, content, **options):
    return client.post(f"/v1/ingest/{route}", params={"name": name, **options}, content=content)


def run_example(client, description, path, method):
    route = description["paths"][path][method]
    params = {p["name"]: p["example"] for p in route.get("parameters", []) if "example" in p}
    body = {}
    for media_type, content in list(route.get("requestBody", {}).get("content", {}).items())[:1]:
        body = {"json" if "json" in media_type else "content": content["example"]}
    response = client.request(method, path, params=params, **body)
    assert response.is_success, (path, params, body, response.text)
    assert '"error"' not in response.text, path


def test_every_example_of_the_docs_runs_as_it_stands(client):
    for name in "making-tea.jsonl", "doing-the-laundry.jsonl":
        lines = (EXAMPLES / name).read_bytes().splitlines(keepends=True)
        upload(client, "file", name, b"".join(lines[:10]))
    client.post("/v1/induce", json={})
    description = client.get("/openapi.json").json()
    routes = [(path, method) for path, some in description["paths"].items() for method in some]
    assert len(routes) > 60
    for path, method in routes:
        if not path.startswith("/v1/correct/"):
            run_example(client, description, path, method)
    description = client.get("/openapi.json").json()
    for path, method in routes:
        if path.startswith("/v1/correct/") and not path.endswith("/undo"):
            run_example(client, description, path, method)
            run_example(client, description, "/v1/correct/undo", "post")


def test_the_docs_show_the_store_only_to_those_who_may_read_it(examples_file, tmp_path):
    with client_of(examples_file) as reader, client_of(tmp_path / "none.kb") as empty:
        made_up = empty.get("/openapi.json", headers=AUTHORISED).text
        assert reader.get("/openapi.json", headers=AUTHORISED).text != made_up
        assert reader.get("/openapi.json").text == made_up
        foreign = AUTHORISED | {"Origin": "http://elsewhere.test"}
        assert reader.get("/openapi.json", headers=foreign).text == made_up


def test_an_upload_is_previewed_with_its_columns_and_stored_once(client):
    refused = upload(client, "preview", "steps.csv", TABLE)
    assert (refused.status_code, refused.json()["columns"]) == (400, ["who", "what"])
    (file,) = upload(client, "preview", "steps.csv", TABLE, **COLUMNS).json()["files"]
    assert file["scenarios"] == {"steps": 2}  # and not the name of the service's folder
    assert client.get("/v1/scenarios").status_code == 404
    added = [upload(client, "file", "door.csv", TABLE, **COLUMNS).json()["added"] for _ in "12"]
    assert added == [2, 0]
    (first, _) = client.get("/v1/sequences?scenario=door").json()["sequences"]
    assert first["steps"] == ["find the key", "unlock the door"]
    assert first["source"] == "door.csv"


def lists_of(*last_steps, **fields):
    return "\n".join(json.dumps({"steps": ["wake up", step], **fields}) for step in last_steps)


@pytest.mark.parametrize(
    ("second_name", "second", "total"),
    [
        ("b.jsonl", lists_of("wash", "eat", "run"), 6),
        ("a.jsonl", lists_of("wash", "read", "sing"), 6),
        ("a.jsonl", lists_of("read"), 4),
    ],
    ids=["another name", "one sequence in common", "none in common"],
)
def test_two_uploads_count_as_two_files_do(tmp_path, second_name, second, total):
    files = [("a.jsonl", lists_of("wash", "eat", "run")), (second_name, second)]
    with KnowledgeBase(tmp_path / "up.kb") as uploaded, KnowledgeBase(tmp_path / "disk.kb") as read:
        for number, (name, content) in [*enumerate(files)] * 2:
            (path := tmp_path / str(number) / name).parent.mkdir(exist_ok=True)
            path.write_text(content)
            report = uploaded.ingest(Upload(name, content.encode()), scenario="a morning")
            assert report == read.ingest(path, scenario="a morning")
        assert len(uploaded.sequences("a morning").sequences) == total


def test_an_edited_upload_adds_only_what_is_new(client):
    versions = ("wash", "eat", "run"), ("wash", "eat", "read", "sing"), ("wash", "eat", "run")
    reports = [upload(client, "file", "a.jsonl", lists_of(*each)).json() for each in versions]
    assert [(each["added"], each["missing"]) for each in reports] == [(3, 0), (2, 1), (0, 2)]
    assert "new version" in reports[1]["notes"][0]


def test_the_size_limit_holds_for_what_an_upload_unpacks_to(client):
    large = b"\n" * (MAX_INGEST_BYTES + 1)
    workbook, packed = Workbook(), io.BytesIO()
    for number in range(520):
        workbook.active.append([f"{number:32767}"])
    workbook.save(packed)
    files = {"a.txt": large, "a.txt.gz": gzip.compress(large, 1), "a.xlsx": packed.getvalue()}
    for name, content in files.items():
        response = upload(client, "file", name, content)
        assert response.status_code == 413, name
        assert "kb ingest" in response.json()["error"]


def test_an_upload_is_no_path_and_needs_what_other_writes_do(client, examples_file):
    assert upload(client, "preview", str(EXAMPLES / "making-tea.jsonl"), b"").status_code == 400
    assert "format" in upload(client, "preview", "photo.png", b"\x89PNG").json()["error"]
    with client_of(examples_file) as reader:
        for route in "file", "preview", "library":
            assert upload(reader, route, "a.csv", TABLE).status_code == 401
        reader.headers.update(AUTHORISED)
        for route in "file", "preview", "library":
            assert upload(reader, route, "a.csv", TABLE).status_code == 403
        assert reader.get("/v1/status").json()["writes"] is False


def test_the_status_follows_an_induction(client):
    names = client.get("/v1/ingest/library").json()["names"][:3]
    client.post("/v1/ingest/library", json={"names": names})
    totals = set()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(client.post, "/v1/induce", json={})
        while not running.done():
            totals.add((client.get("/v1/status").json()["inducing"] or {}).get("total"))
            time.sleep(0.005)
    assert len(running.result().json()["scenarios"]) == 3
    assert 3 in totals
    assert client.get("/v1/status").json()["inducing"] is None
