"""The explorer and the API's docs in Chromium, with one pass in Firefox and one on Neo4j."""

import re
import shutil
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from kb import KnowledgeBase
from kb.questions.ask import FORMS
from tests.firefox import firefox
from tests.helpers import BUS, induced
from tests.serving import HOSTILE, TOKEN, chromium, page_within, serving

expect.set_options(timeout=60_000)

TEA, LAUNDRY, RESTAURANT = "making tea", "doing the laundry", "eating at a restaurant"
STORY = "I waited for the bus. Then I found a seat. I got off the bus."
LONG = "wait on the mat until the neighbour's dog has stopped barking and the porch light comes on"
DOOR = [["find the key", "unlock the door", LONG, "walk in", "hang up your coat"]] * 2 + [
    ["find your key", "unlock the door", LONG, "walk in", "hang up your coat"]
]
PHONE = 375, 667


@pytest.fixture(scope="module")
def store(examples_file, tmp_path_factory):
    """Tests that change it use scenarios of their own."""
    path = shutil.copy(examples_file, tmp_path_factory.mktemp("explored"))
    with KnowledgeBase(path) as kb:
        kb.add("coming home", DOOR)
        induced(kb, {HOSTILE: [HOSTILE, "go home"]}, f"~{HOSTILE}")
        kb.induce()
        kb.link_event("coming home", "hang up your coat", TEA)
        yield kb, path


@pytest.fixture
def kb(store):
    return store[0]


@contextmanager
def address_of(db, *options):
    with serving(db, *options, token=TOKEN) as client:
        yield str(client.base_url.join("/"))


@pytest.fixture(scope="module")
def url(store):
    with address_of(store[1], "--allow-writes") as address:
        yield address


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@contextmanager
def signed_in(browser, url, *size, **view):
    with page_within(browser, url, *size) as page:
        page.set_default_timeout(60_000)
        page.goto(f"{url}#{urlencode(view)}")
        page.get_by_label("Token", exact=True).fill(TOKEN)
        page.keyboard.press("Enter")
        expect(page.locator("h1")).not_to_contain_text("token")
        yield page


@pytest.fixture
def page(browser, url):
    with signed_in(browser, url, scenario=BUS) as opened:
        yield opened


def visit(page, **view):
    """Follow a link within the page, and wait until it is drawn."""
    page.evaluate(
        """(hash) => new Promise((arrived) => {
            if (hash === location.hash) arrived();
            addEventListener("hashchange", () => arrived());
            location.hash = hash;
        })""",
        f"#{urlencode(view)}",
    )
    expect(page.locator("body")).not_to_contain_class("busy")


def ask(page, question):
    page.get_by_label("Ask a question").fill(question)
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_have_text(question)
    expect(page.locator(".waiting")).to_have_count(0)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def card(page, label):
    return page.locator(".event", has_text=re.compile(f"^{re.escape(label)}:"))


def assert_accessible(page):
    results = Axe().run(page)
    assert not results.violations_count, results.generate_report()


def drawn_edges(page):
    ends = "(all) => all.map(({ dataset }) => [dataset.source, dataset.target])"
    return set(map(tuple, page.locator(".edge").evaluate_all(ends)))


def event_for(examples, phrase):
    return examples.match(phrase, BUS).events[0]


def test_the_graph_is_drawn_and_the_slider_keeps_its_order(page, examples):
    graph = examples.show(BUS)
    expect(page.locator(".event")).to_have_count(len(graph.events))
    expect(page.locator(".event.optional")).to_have_count(sum(e.is_optional for e in graph.events))
    expect(page.locator(".alternative")).to_have_count(len(graph.alternatives))
    assert drawn_edges(page) == {(edge.source, edge.target) for edge in graph.precedes}

    page.get_by_label("Hide events under").fill("50")
    page.reload()
    common = examples.graph(BUS, min_frequency=0.5)
    expect(page.locator(".event")).to_have_count(len(common.events))
    assert drawn_edges(page) == {(edge.source, edge.target) for edge in common.precedes}


def test_an_event_shows_its_wordings_and_neighbours_and_has_a_link(page, examples):
    event = event_for(examples, "get on the bus")
    page.locator(f'[data-event="{event.id}"]').click()
    page.reload()
    expect(page.locator("#panel")).to_contain_text("board the bus", ignore_case=True)
    earlier = examples.before(event.id, min_confidence=0, min_frequency=0).events
    expect(page.locator(".event.before")).to_have_count(len(earlier))
    page.go_back()
    expect(page.locator("#panel h2")).to_have_text(BUS)


def test_an_edge_shows_its_evidence(page, examples):
    edge = max(examples.show(BUS).precedes, key=lambda edge: edge.support)
    page.locator(f'.edge[data-source="{edge.source}"][data-target="{edge.target}"] .head').click()
    expect(page.locator(".witness")).to_have_count(edge.support + edge.against)
    expect(page.locator(".witness").first).to_contain_text("riding-a-bus.jsonl")


def test_the_keyboard_is_enough(page, examples):
    page.get_by_label("Zoom in").focus()
    for key in "Tab", *["ArrowDown"] * 30, "ArrowUp", "Enter":
        page.keyboard.press(key)
    expect(page.locator(".event.chosen")).to_be_focused()
    expect(page.locator(".event.before").first).to_be_attached()
    page.keyboard.press("Escape")
    expect(page.locator(".event.chosen")).to_have_count(0)
    assert_accessible(page)
    page.keyboard.press("/")
    page.keyboard.type("Do I get on the bus before I get off the bus?\n")
    expect(page.locator(".reply")).to_have_text("yes")
    page.keyboard.press("Escape")
    expect(page.locator("#panel h2")).to_have_text(BUS)


@pytest.mark.parametrize("opened", [BUS, LAUNDRY])
def test_every_suggested_form_is_drawn_as_the_service_answers_it(page, kb, opened):
    ask(page, "Why is the sky blue?")
    forms = page.locator(".witness a").all_inner_texts()
    assert " ".join(forms) == " ".join(FORMS)
    answered = 0
    for form in forms:
        visit(page, scenario=opened, q=form)
        asked = kb.ask(form, near=opened)
        scenario = asked.arguments.get("scenario", opened)
        shown = page.locator("main").text_content()
        assert asked.sentence in shown, form
        assert page.locator("h1").inner_text() == scenario, form
        assert ("Switched to" in shown) == (scenario != opened), form
        answered += asked.answered
    assert answered >= (len(forms) - 2 if opened == BUS else 3)


def test_the_pages_own_suggestions_stay_in_their_scenario(page):
    for question in page.locator("section:has(> h3:text('Try asking')) a").all_inner_texts():
        ask(page, question)
        expect(page.locator("h1")).to_have_text(BUS)
        expect(page.locator(".event.chosen").first).to_be_attached()
    assert question


def test_lists_of_steps_are_sorted_and_judged(page, kb):
    ask(page, "Put in order: pay the fare, get off the bus, wait for the bus")
    in_order = ["wait for the bus", "pay the fare", "get off the bus"]
    expect(page.locator(".sentence > span")).to_have_text(in_order)
    ask(page, question := "Is this right: get off the bus, wait for the bus, get on the bus?")
    problems = kb.ask(question, near=BUS).answer.problems
    expect(page.locator(".reply")).to_contain_text(f"{len(problems)} problem")
    expect(page.locator(".measured").first).to_contain_text(problems[0].message)
    assert_accessible(page)


def test_a_question_or_a_name_leads_to_another_scenario(page):
    ask(page, "What happens before I remove the tea bag?")
    expect(page.locator("h1")).to_have_text(TEA)
    expect(page.locator("#panel")).to_contain_text("boil the water", ignore_case=True)
    ask(page, LAUNDRY)
    expect(page.locator(".switched")).to_have_text(f"Switched to “{LAUNDRY}”. Back to {TEA}.")
    ask(page, "dining out")
    page.locator("section:has(> h3:text('Nearest scenarios')) a").first.click()
    expect(page.locator("h1")).to_have_text(RESTAURANT)


def test_a_declined_question_can_be_put_to_the_open_scenario(page, kb):
    ask(page, question := "What happens before I feed the giraffe?")
    expect(page.locator(".answer.warning")).to_have_text(kb.ask(question, near=BUS).sentence)
    with page.expect_request("**/v1/ask*") as sent:
        page.get_by_role("link", name="I mean").click()
    assert sent.value.post_data_json == {"question": question, "scenario": BUS}
    expect(page.locator(".answer")).to_have_text(kb.ask(question, BUS).sentence)


def test_an_answer_of_an_unknown_kind_shows_its_sentence(page):
    novel = {"op": "cost", "arguments": {"scenario": BUS}, "answer": {}, "sentence": "Two coins."}
    page.route("**/v1/ask*", lambda route: route.fulfill(json=novel))
    ask(page, "What does it cost?")
    expect(page.locator(".answer")).to_have_text("Two coins.")


def test_a_question_shows_that_it_waits_and_can_be_sent_again(page):
    ask(page, "How do I ride a bus?")
    with page.expect_request("**/v1/ask*"):
        held = []
        page.route("**/v1/ask*", lambda route: held.append(route), times=1)
        page.get_by_label("Ask a question").fill("What happens before I pay the fare?")
        page.keyboard.press("Enter")
    expect(page.locator(".waiting")).to_be_visible()
    expect(page.locator(".answer")).to_have_count(0)
    held[0].abort()
    expect(page.locator(".warning")).to_contain_text("can't be reached")
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_contain_text("get on the bus")


def test_a_story_finds_its_scenario_and_is_never_lost(page, examples):
    visit(page, scenario=TEA)
    press(page, "Map a story")
    box, slider = page.get_by_label("Story"), page.get_by_label("Hide events under")
    box.fill(STORY)
    slider.press("ArrowRight")
    expect(slider).to_be_focused()
    page.route("**/v1/detect*", lambda route: route.abort(), times=1)
    press(page, "Map it")
    expect(page.locator(".warning")).to_contain_text("can't be reached")
    press(page, "Map it")
    expect(page.locator("h1")).to_have_text(BUS)
    seat = event_for(examples, "find a seat")
    expect(page.locator(f'[data-event="{seat.id}"] .badge')).to_have_text("2")
    assert_accessible(page)
    page.go_back()
    expect(page.locator("h1")).to_have_text(TEA)
    expect(box).to_have_value(STORY)


def test_a_story_of_no_known_scenario_is_read_only_with_doubt(page):
    visit(page, scenario=TEA, story="The dentist examined my teeth. She filled a cavity.")
    expect(page.locator(".warning")).to_contain_text("no known scenario")
    page.locator(".chips a", has_text=TEA).click()
    expect(page.locator(".warning").first).to_contain_text("chance")
    expect(page.locator(".badge, .event.chosen, .event.implied")).to_have_count(0)


def test_the_start_page_searches_by_name_and_by_meaning(page):
    page.get_by_label("all scenarios").click()
    page.get_by_label("Find a scenario").fill("laund")
    expect(page.locator(".scenarios b").first).to_have_text(LAUNDRY)
    page.get_by_label("Find a scenario").fill("dining out")
    expect(page.locator(".scenarios b").first).to_have_text(RESTAURANT)
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(RESTAURANT)


def test_a_sub_scenario_is_entered_and_left(page):
    visit(page, scenario="coming home")
    assert " ".join(card(page, LONG).locator(".label").all_text_contents()) == LONG
    card(page, "hang up your coat").click()
    page.get_by_role("link", name="Step into").click()
    card(page, "boil the water").click()
    page.get_by_label("Back to").get_by_text("coming home").click()
    expect(page.locator("#panel h2")).to_have_text("hang up your coat")


def test_a_link_to_what_has_vanished_still_shows_the_graph(page):
    for lost in {"event": "0" * 16}, {"edge": f"{'0' * 16}-{'1' * 16}"}:
        visit(page, scenario=TEA, **lost)
        expect(page.locator(".warning")).to_contain_text("no longer")
        expect(card(page, "boil the water")).to_be_visible()
    visit(page, scenario="riding a buss")
    page.get_by_role("link", name=BUS).click()
    expect(card(page, "pay the fare")).to_be_visible()


def test_a_new_or_stale_scenario_needs_no_reload(page, kb):
    kb.add("ironing", [["heat the iron", "press the shirt"]])
    page.get_by_label("Scenario", exact=True).focus()
    page.get_by_label("Scenario", exact=True).select_option("ironing")
    expect(page.locator(".warning")).to_contain_text("no graph yet")
    press(page, "Induce now")
    expect(page.locator(".event")).to_have_count(2)
    kb.add("ironing", [["heat the iron", "press the shirt", "fold the board"]] * 2)
    card(page, "heat the iron").click()
    page.get_by_label("Close").click()
    expect(page.locator(".warning")).to_contain_text("older than its sequences")
    ask(page, "ironing")
    page.get_by_label("Ask a question").fill("What comes")
    press(page, "Induce now")
    expect(page.locator(".event")).to_have_count(3)
    expect(page.get_by_label("Ask a question")).to_have_value("What comes")


def test_text_stays_text(page):
    page.get_by_label("Scenario", exact=True).select_option(f"~{HOSTILE}")
    expect(page.locator("h1")).to_have_text(f"~{HOSTILE}")
    page.locator(".event").first.click()
    page.get_by_label("Evidence for").click()
    expect(page.locator(".witness small")).to_contain_text(HOSTILE)
    ask(page, HOSTILE)
    visit(page, find="script")
    expect(page.locator(".scenarios b").first).to_have_text(f"~{HOSTILE}")
    expect(page.locator("img")).to_have_count(0)


def test_every_download(page, kb):
    formats = page.locator("section:has(> h3:text('Download')) button").all_inner_texts()
    assert len(formats) >= 8
    for name in formats:
        with page.expect_download() as started:
            press(page, name)
        assert started.value.suggested_filename.startswith(f"{BUS}.")
        assert started.value.path().read_bytes().decode() == kb.export(BUS, name.lower()).content


def test_on_a_phone_the_graph_and_the_answer_are_in_sight(browser, url):
    with signed_in(browser, url, PHONE, scenario=BUS) as page:
        assert page.locator("header").bounding_box()["height"] < PHONE[1] / 10
        picture = page.locator("#canvas svg").bounding_box()
        assert 0 <= picture["x"] < picture["x"] + picture["width"] <= PHONE[0]
        ask(page, "Do I wait for the bus before I pay the fare?")
        expect(page.locator(".answer")).to_be_in_viewport(ratio=1)
        expect(page.locator(".event.chosen").first).to_be_in_viewport()
        assert_accessible(page)
        visit(page, story=STORY)
        expect(page.locator(".sentence").first).to_be_in_viewport()
        visit(page)
        assert page.locator("#page").evaluate("(page) => (page.scrollTo(0, 999), page.scrollTop)")
        page.get_by_role("link", name="Add files").click()
        expect(page.locator("h1")).to_have_text("Add scenarios")
        assert page.locator("#page").evaluate("(page) => page.scrollTop") == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE[0]


def test_a_graph_is_corrected_by_keyboard(page, kb):
    name = "getting in"
    induced(kb, DOOR, name)
    visit(page, scenario=name)
    card(page, "find the key").press("Enter")
    expect(page.locator("#panel h2")).to_have_text("find the key")
    page.keyboard.type("rget the key\n")
    expect(page.locator("#panel h2")).to_have_text("get the key")
    for key in "m", "Escape", "m", "ArrowDown", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#notice")).to_contain_text("merge “get the key” and “unlock the door”")
    expect(page.locator(".event")).to_have_count(4)
    expect(page.locator(".event.chosen")).to_be_focused()
    page.keyboard.press("Control+z")
    expect(page.locator(".event")).to_have_count(5)
    assert [each.kind for each in kb.corrections(name).corrections] == ["relabel"]


def test_a_graph_is_corrected_by_mouse(page, kb):
    name, notice = "getting inside", page.locator("#notice")
    induced(kb, DOOR, name)
    visit(page, scenario=name)
    card(page, "find the key").click()
    page.get_by_role("checkbox", name="find your key").check()
    press(page, "Relabel")
    page.keyboard.type("half typed")
    page.get_by_label("Hide events under").press("ArrowRight")
    expect(page.get_by_label("New label")).to_have_value("half typed")
    held = []
    with page.expect_request("**/v1/correct/split*"):
        page.route("**/v1/correct/split*", lambda route: held.append(route), times=1)
        press(page, "Split off ticked")
    press(page, "Save")
    expect(notice.get_by_text("not made")).to_be_visible()
    held[0].continue_()
    expect(page.locator("#panel h2")).to_have_text("find your key")
    page.get_by_role("checkbox", name="find your key").check()
    press(page, "Move ticked to…")
    assert_accessible(page)
    card(page, "unlock the door").click()
    expect(page.locator("#panel h2")).to_have_text("unlock the door")

    def assert_the_reverse():
        card(page, "hang up your coat").click()
        expect(page.locator("#panel h2")).to_have_text("hang up your coat")
        press(page, "Comes before…")
        page.get_by_label("The other event").select_option(label="walk in")
        press(page, "Choose")

    assert_the_reverse()
    expect(notice).to_contain_text("cycle")
    page.get_by_label("Evidence for walk in").click()
    press(page, "Forbid this order")
    expect(notice).to_contain_text("Done: “walk in” need not")
    assert_the_reverse()
    expect(notice).to_contain_text("Done: “hang up your coat” comes before")
    kinds = [each.kind for each in kb.corrections(name).corrections]
    assert kinds == ["split", "move", "forbid", "assert"]
    press(page, "Undo")
    expect(notice).to_contain_text("Undone")
    assert len(kb.corrections(name).corrections) == 3


def test_suggestions_are_dismissed_accepted_and_undone(page, kb):
    visit(page, scenario=RESTAURANT)
    page.get_by_role("link", name="Review").click()
    for made, verdict in enumerate(["Dismiss", "Accept"], 1):
        best = kb.review(RESTAURANT).suggestions[0]
        expect(page.locator(".suggestion").first).to_contain_text(best.evidence[0])
        press(page, verdict)
        expect(page.locator(".correction")).to_have_count(made)
        expect(page.locator(".suggestion", has_text=best.description)).to_have_count(0)
    second_half_of_a_double_click = "(b) => b.dispatchEvent(new MouseEvent('click', {detail: 2}))"
    page.get_by_role("button", name="Dismiss", exact=True).first.evaluate(
        second_half_of_a_double_click
    )
    assert_accessible(page)
    assert [c.kind for c in kb.corrections(RESTAURANT).corrections] == ["dismiss", best.kind]
    page.locator(".correction button").first.click()
    expect(page.locator(".suggestion").first).to_contain_text(best.description)


def test_an_empty_store_is_filled_from_a_file_and_from_the_library(browser, tmp_path):
    rows = [f"{who},{step}" for who, steps in enumerate(DOOR) for step in steps]
    (table := tmp_path / "coming home.csv").write_text("\n".join(["who,what", *rows]))
    (large := tmp_path / "large.csv").write_bytes(b"\n" * (17 << 20))
    with (
        address_of(tmp_path / "new.kb", "--allow-writes") as url,
        signed_in(browser, url) as page,
    ):
        expect(page.locator("h1")).to_have_text("This store is empty")
        page.get_by_label("Drop files here").set_input_files([table, large])
        refused, upload = (page.get_by_role("form", name=file.name) for file in (large, table))
        expect(refused).to_contain_text("kb ingest")
        refused.get_by_text("Remove").click()
        upload.get_by_role("combobox", name="--step-column").select_option("what")
        upload.get_by_role("combobox", name="--case-column").select_option("who")
        expect(upload).to_contain_text("find your key → unlock the door")
        assert_accessible(page)
        press(page, "Add 3 sequences and induce")
        expect(page.get_by_role("progressbar")).to_be_visible()
        expect(page.locator(".event")).to_have_count(5)

        page.get_by_role("link", name="Add", exact=True).click()
        page.get_by_label("A scenario of the library").fill("mailing a letter")
        press(page, "Add this one")
        expect(page.locator("h1")).to_have_text("mailing a letter")
        expect(page.locator("#totals")).to_contain_text("model-written")


def test_a_service_on_neo4j_that_only_reads(browser, neo4j_db, examples_dump):
    with KnowledgeBase(neo4j_db) as kb:
        kb.restore(examples_dump)
        kb.add(BUS, [["wait", "get on", "get off"]])
    with address_of(neo4j_db) as url, signed_in(browser, url) as page:
        page.get_by_role("link", name=TEA).click()
        expect(page.locator("h1")).to_have_text(TEA)
        ask(page, "Do I wait for the bus before I pay the fare?")
        expect(page.locator(".reply")).to_have_text("yes")
        expect(page.locator(".warning").first).to_contain_text("Run kb induce")
        page.get_by_text("See the evidence").click()
        expect(page.locator(".witness").first).to_contain_text("riding-a-bus.jsonl")
        expect(page.locator("#panel button")).to_have_count(0)
        expect(page.get_by_role("link", name="Add", exact=True)).to_be_hidden()


def test_a_pass_in_firefox(url, tmp_path):
    with firefox(tmp_path) as tab:
        tab.open(f"{url}#{urlencode({'scenario': TEA})}")
        tab.type("[name=token]", f"{TOKEN}\n")
        tab.click(".event.usual")
        assert tab.text(".event.chosen title").startswith(tab.text("#panel:has(.tools) h2"))
        tab.type("#question", "Do I wait for the bus before I pay the fare?\n")
        assert (tab.text(".reply"), tab.text("h1")) == ("yes", BUS)
        tab.click("#story")
        tab.type("textarea", STORY)
        tab.click("#panel .primary")
        assert "wait for the bus" in tab.text(".sentence .chips")
    assert not tab.errors


def test_the_docs_need_no_network_and_their_examples_run(browser, url):
    with page_within(browser, url) as page:
        page.goto(f"{url}docs")
        press(page, "Authorize")
        page.locator(".modal-ux input").fill(TOKEN)
        with page.expect_event("load"):
            page.keyboard.press("Enter")
        route = page.locator("#operations-Questions-get_choose")
        route.click()
        with page.expect_response("**/v1/**") as answered:
            route.get_by_role("button", name="Execute").click()
        assert answered.value.ok, answered.value.text()
