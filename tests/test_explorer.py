"""The explorer and the API's docs, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from kb import KnowledgeBase
from tests.helpers import BUS, induced
from tests.serving import HOSTILE, TOKEN, chromium, page_within, serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def url(examples_file, tmp_path_factory):
    path = shutil.copy(examples_file, tmp_path_factory.mktemp("explored"))
    with KnowledgeBase(path) as kb:
        induced(kb, {HOSTILE: [HOSTILE, "go home"]}, f"~{HOSTILE}")
        kb.add("not induced", [["wait"]])
    with serving(path, token=TOKEN) as client:
        yield str(client.base_url.join("/"))


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, url):
    """At the bus scenario, past the prompt for the token."""
    with page_within(browser, url) as opened:
        opened.goto(f"{url}#scenario={BUS}")
        opened.get_by_label("Token").fill(TOKEN)
        opened.keyboard.press("Enter")
        expect(opened.locator("#panel h2")).to_have_text(BUS)
        yield opened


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
    page.keyboard.press("/")
    page.keyboard.type("Do I get on the bus before I get off the bus?\n")
    expect(page.locator(".reply")).to_have_text("yes")


def test_a_question_about_another_scenario_leads_there(page):
    page.get_by_label("Ask a question").fill("What happens before I remove the tea bag?")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("making tea")
    expect(page.locator("#panel")).to_contain_text("boil the water", ignore_case=True)


def test_a_story_is_mapped(page, examples):
    story = "I waited for the bus. Then I found a seat. I got off the bus."
    page.get_by_text("Map a story").click()
    page.get_by_label("Story").fill(story)
    page.get_by_text("Map it here").click()
    seat = event_for(examples, "find a seat")
    expect(page.locator(f'[data-event="{seat.id}"] .badge')).to_have_text("2")
    expect(page.locator(".event.implied")).to_have_count(len(examples.read(story).implied))


def test_text_stays_text(page):
    page.get_by_label("Scenario").select_option(f"~{HOSTILE}")
    expect(page.locator("h1")).to_have_text(f"~{HOSTILE}")
    page.locator(".event").first.click()
    page.get_by_label("Evidence for").click()
    expect(page.locator(".witness small")).to_contain_text(HOSTILE)
    page.get_by_label("Ask a question").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.locator("#panel h2")).to_have_text(HOSTILE)
    expect(page.locator("img")).to_have_count(0)


def test_a_scenario_without_a_graph_says_what_to_do(page):
    page.get_by_label("Scenario").select_option("not induced")
    expect(page.locator(".warning")).to_contain_text("kb induce")
    expect(page.locator(".event")).to_have_count(0)


def test_a_download(page, examples):
    with page.expect_download() as started:
        page.get_by_text("Mermaid").click()
    assert started.value.path().read_text() == examples.export(BUS, "mermaid").content


def test_the_docs_need_no_network(browser, url):
    with page_within(browser, url) as page:
        page.goto(f"{url}docs")
        page.locator("#operations-Questions-get_before").click()
        expect(page.get_by_text("Only the graph's immediate neighbours.")).to_be_visible()
