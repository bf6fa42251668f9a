"""Links: what their owner does, what their token opens, and the page in Chromium."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import pytest
from playwright.sync_api import expect

from kb import ClosedLinkError, InputError, KnowledgeBase, NotFoundError, TooFastError
from kb.service.app import Access
from tests.helpers import BUS, call_kb, example
from tests.serving import AUTHORISED, HOSTILE, TOKEN, chromium, page_within, serving

expect.set_options(timeout=30_000)

RIDES = [steps for steps in example("riding-a-bus.jsonl") if len(set(steps)) >= 5]
TEA = "making tea"


def submit(kb, link, steps, scenario=BUS):
    return kb.submit(link.token, uuid4().hex, scenario, steps).code


def statuses(kb, link, *codes):
    return [each.status for each in kb.verify_codes(link.id, *codes).codes]


def test_a_link_lasts_through_a_dump_and_is_removed_with_all_that_it_brought(kb, tmp_path):
    kb.add(BUS, RIDES[5:7])
    link, other = kb.open_link(BUS, TEA), kb.open_link(BUS)
    assert link.new_scenarios == [TEA]
    code, others = (
        kb.submit(link.token, "the-same-key", BUS, RIDES[0]).code,
        submit(kb, other, RIDES[1]),
    )
    assert kb.submit(link.token, "another-key", TEA, reason="I drink coffee").code is None

    dump = kb.dump(tmp_path / "dump.jsonl").path
    assert link.token not in Path(dump).read_text()
    kb.close_link(link.id, remove=True)
    kb.restore(dump, replace=True)

    again = kb.submit(link.token, "the-same-key", BUS, RIDES[2])
    assert (again.code, again.is_new) == (code, False)
    bus, tea = kb.collection_links(link.id).links[0].scenarios
    assert (bus.sequences, bus.skips, tea.sequences, tea.skips) == (1, [], 0, ["I drink coffee"])
    assert kb.verify_codes(link.id, code).codes[0].steps == RIDES[0]

    assert kb.close_link(link.id, remove=True).removed == 1
    assert not kb.submit(link.token, "the-same-key", BUS, RIDES[0]).is_new
    with pytest.raises(ClosedLinkError):
        submit(kb, link, RIDES[3])
    assert len(kb.sequences(BUS).sequences) == 3
    assert kb.collection_links(link.id).links[0].scenarios[1].skips == []
    assert statuses(kb, link, code, others) == ["removed", "unknown"]
    assert statuses(kb, other, others) == ["stored"]


def test_codes_tell_own_work_from_copies_and_nonsense(examples_file, tmp_path):
    with KnowledgeBase(db := shutil.copy(examples_file, tmp_path)) as kb:
        link = kb.open_link(BUS)
        lists = RIDES[0], RIDES[0], example("doing-the-laundry.jsonl")[0]
        first, copy, laundry = (submit(kb, link, steps) for steps in lists)
        kb.induce()
        found = statuses(kb, link, f" {first.lower()}", first, copy, laundry, "")
    assert found == ["stored", "repeated", "copied", "flagged", "unknown"]
    assert call_kb("link", "verify", link.id, first, "--db", db).exit_code == 0
    assert call_kb("link", "verify", link.id, first, copy, "--db", db).exit_code == 1


def test_a_full_scenario_is_not_handed_out_but_latecomers_finish(embedded):
    link = embedded.open_link(BUS, TEA, count=1)
    submit(embedded, link, RIDES[0])
    embedded.rename(BUS, "taking the bus")
    assert embedded.assignment(link.token).scenarios == [TEA]
    submit(embedded, link, RIDES[1])
    with pytest.raises(ClosedLinkError):
        submit(embedded, link, RIDES[2])
    assert [(s.name, s.sequences) for s in embedded.scenarios().scenarios] == [
        ("taking the bus", 2)
    ]


def test_steps_are_stored_after_a_skip_with_their_key(embedded):
    link, key = embedded.open_link(BUS), "the-same-key"
    assert [embedded.submit(link.token, key, BUS, reason="no").is_new for _ in "12"] == [
        True,
        False,
    ]
    code = embedded.submit(link.token, key, BUS, RIDES[0]).code
    assert statuses(embedded, link, code) == ["stored"]
    assert embedded.submit(link.token, key, BUS, reason="no").code == code


def test_the_rate_limit_passes_after_a_minute(embedded, monkeypatch):
    link = embedded.open_link(BUS, per_minute=1)
    monkeypatch.setattr("time.time", lambda: 2e9)
    submit(embedded, link, RIDES[0])
    monkeypatch.setattr("time.time", lambda: 2e9 + 50)
    with pytest.raises(TooFastError, match="11 s"):
        submit(embedded, link, RIDES[1])
    monkeypatch.setattr("time.time", lambda: 2e9 + 61)
    assert submit(embedded, link, RIDES[1])


def test_a_graph_is_settled_until_the_latest_sequences_change_it(embedded, monkeypatch):
    monkeypatch.setattr("kb.collecting.settling.LEAST_SEQUENCES", 5)
    monkeypatch.setattr("kb.collecting.settling.LATEST", 2)
    link = embedded.open_link(BUS, least_steps=3)
    usual = ["wait for the bus", "get on the bus", "sit down", "get off the bus"]
    longer = [*usual[:3], "read a book", usual[3]]

    def after(*lists):
        for steps in lists:
            submit(embedded, link, steps)
        (progress,) = embedded.collection_links().links[0].scenarios
        return progress.recent_change, progress.settled

    assert after(*[usual] * 4) == (None, False)
    assert after(usual) == (0, True)
    assert after(longer, longer)[1] is False
    assert after(longer, longer) == (0, True)


@pytest.mark.parametrize(
    "options",
    [
        {"count": 0},
        {"least_steps": 17},
        {"per_minute": 0},
        {"url": "example.org"},
        {"url": "http://["},
    ],
)
def test_bad_options_open_no_link(embedded, options):
    with pytest.raises(InputError):
        embedded.open_link(BUS, **options)


def test_a_token_given_for_an_id_is_not_repeated(embedded):
    link = embedded.open_link(BUS)
    with pytest.raises(NotFoundError) as raised:
        embedded.close_link(link.token)
    assert link.token not in str(raised.value)


@pytest.fixture(scope="module")
def owner(tmp_path_factory):
    with KnowledgeBase(path := tmp_path_factory.mktemp("links") / "scripts.kb") as kb:
        kb.add("a private matter", [["a private step"]])
        kb.path = path
        yield kb


@pytest.fixture(scope="module")
def client(owner):
    """A service that only reads, and only for those who have its token."""
    with serving(owner.path, token=TOKEN) as opened:
        yield opened


def bearer(link):
    return {"Authorization": f"Bearer {link.token}"}


def post(client, link, headers=None, **fields):
    body = {"key": uuid4().hex, "scenario": BUS, "steps": RIDES[0]} | fields
    headers = bearer(link) | {"Content-Type": "application/json"} | (headers or {})
    return client.post("/collect/api/submit", content=json.dumps(body), headers=headers)


def test_a_token_only_adds_to_its_scenarios(owner, client):
    link = owner.open_link(BUS, per_minute=1)
    assert client.get("/v1/scenarios", headers=bearer(link)).status_code == 401
    for headers in {}, AUTHORISED:
        assert client.post("/collect/api/assignment", headers=headers).status_code == 401
    refused = [post(client, link, scenario=name) for name in ("a private matter", "no such thing")]
    assert [(r.status_code, r.text) for r in refused] == [(400, refused[1].text)] * 2
    assert post(client, link, {"Origin": "https://proxy.invalid"}).status_code == 403

    assert set(post(client, link).json()) == {"code", "is_new"}
    assert RIDES[0][0] not in client.post("/collect/api/assignment", headers=bearer(link)).text
    too_fast = post(client, link)
    assert (too_fast.status_code, int(too_fast.headers["Retry-After"]) <= 61) == (429, True)
    owner.close_link(link.id)
    assert post(client, link).status_code == 410


def test_one_visitor_at_the_limit_shuts_out_nobody_else(owner, client):
    link = owner.open_link(BUS, per_minute=1)

    def sent_by(*addresses):
        return [post(client, link, {"X-Forwarded-For": each}).status_code for each in addresses]

    # The proxy appends the address that it saw to whatever the visitor claims.
    assert sent_by("192.0.2.1", "192.0.2.1", "192.0.2.9, 192.0.2.1") == [200, 429, 429]
    assert sent_by("2001:db8::1", "2001:db8::2", "::ffff:192.0.2.1") == [200, 429, 429]
    assert sent_by(*(f"192.0.2.{n}" for n in range(2, 11))) == [200] * 8 + [429]


def test_bad_submissions_name_their_fault_and_store_nothing(owner, client):
    link = owner.open_link(BUS)
    for fields, cause in (
        ({"steps": ["a", "b", "c", "d", " "]}, "at least 5"),
        ({"steps": ["go", "Go", "go.", "GO", "go!"]}, "different"),
        ({"steps": [f"step {n}" for n in range(17)]}, "at most 16"),
        ({"steps": [*"abcde", "x" * 201]}, "Step 6 has 201"),
        ({"steps": [*"abcde", "nul\0"]}, "control"),
        ({"steps": [*"abcde", "half \ud800"]}, "nicode"),
        ({"steps": [*"abcde", "???"]}, "no words"),
        ({"steps": ["x" * (1 << 20)]}, "over the limit"),
        ({"steps": "abcde"}, "list"),
        ({"steps": [], "reason": " "}, "empty"),
        ({"reason": "both"}, "not both"),
        ({"key": "1"}, "key"),
        ({"origin": "library"}, "origin"),
    ):
        response = post(client, link, **fields)
        assert response.is_client_error, cause
        assert cause in response.json()["error"]
    (progress,) = owner.collection_links(link.id).links[0].scenarios
    assert (progress.sequences, progress.skips) == (0, [])


def test_one_key_sent_to_two_services_at_once_is_stored_once(owner, client):
    link = owner.open_link(BUS)
    with serving(owner.path, "--collect-only") as alone, ThreadPoolExecutor(4) as pool:
        for path in "/", "/docs", "/openapi.json", "/v1/scenarios", "/web/page.js":
            assert alone.get(path).status_code == 404
        sent = pool.map(lambda to: post(to, link, key="the-same-key").json(), [client, alone] * 2)
        receipts = list(sent)
    assert len({receipt["code"] for receipt in receipts}) == 1
    assert sum(receipt["is_new"] for receipt in receipts) == 1
    assert owner.close_link(link.id).sequences == 1


def test_only_the_page_is_served_to_the_network_without_a_token():
    assert Access(host="0.0.0.0", collect_only=True).token is None
    with pytest.raises(InputError, match="--collect-only"):
        Access(host="0.0.0.0")


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, client):
    with page_within(browser, str(client.base_url.join("/collect/"))) as opened:
        opened.set_viewport_size({"width": 360, "height": 740})
        yield opened


def write(page, steps):
    page.get_by_label("Step 1", exact=True).click()
    for step in steps:
        page.keyboard.insert_text(step)
        page.keyboard.press("Enter")


def test_on_a_phone_a_draft_outlasts_a_reload_and_a_lost_reply(owner, client, page):
    link, requests = owner.open_link(HOSTILE, url=str(client.base_url)), []
    page.on("request", requests.append)
    page.goto(link.url)
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    write(page, ["two", "one", "wrong", HOSTILE])
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("alert")).to_contain_text("at least 5")
    page.get_by_label("Step 5", exact=True).press_sequentially("four\nfive")
    page.get_by_label("Move step 2 up").click()
    page.get_by_label("Remove step 3").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.reload()
    page.route("**/submit", lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_role("button", name="Send").click()
    expect(page.get_by_role("alert")).to_contain_text("try again")
    page.reload()
    page.get_by_role("button", name="Send").click()
    code = page.locator("code").inner_text()
    page.reload()
    expect(page.locator("code")).to_have_text(code)

    (verified,) = owner.verify_codes(link.id, code).codes
    assert verified.steps == ["one", "two", HOSTILE, "four", "five"]
    assert len(owner.sequences(HOSTILE).sequences) == 1
    assert page.evaluate("window.ran") is None
    assert not any(link.token in r.url or r.headers.get("referer") for r in requests)


def test_skipping_leads_on_and_a_closed_link_says_so(owner, client, page):
    link = owner.open_link("knitting", "sailing", url=str(client.base_url))
    page.goto(f"{link.url}?worker=7")
    page.get_by_text("I can't describe").click()
    skipped = page.get_by_role("heading", level=1).inner_text()
    page.get_by_label("Why not?").fill("never did it")
    page.keyboard.press("Enter")
    (other,) = set(link.scenarios) - {skipped}
    expect(page.get_by_role("heading", level=1)).to_have_text(other)
    assert (
        f"'{skipped}': never did it" in call_kb("link", "list", link.id, "--db", owner.path).stdout
    )

    call_kb("link", "close", link.id, "--db", owner.path)
    page.reload()
    expect(page.get_by_text("This link is closed")).to_be_visible()
