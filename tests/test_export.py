"""Each format, as a real reader of it sees it."""

import csv
import html
import json
import re
import shutil
import subprocess
from dataclasses import replace
from io import StringIO
from itertools import pairwise
from xml.etree import ElementTree

import merman
import networkx
import pytest
from opyenxes.data_in.XesXmlParser import XesXmlParser
from playwright.sync_api import expect

from kb import InputError, KnowledgeBase
from kb.export import FORMATS
from kb.export.pictures import MOST_EVENTS_IN_SVG, svg
from tests.helpers import BUS, induced, run_kb
from tests.serving import HOSTILE, chromium, page_within, program

STEPS = ['say "hi" <b> & \\N', "=1+1;@x", "`a` #1; %%{b}%% $$c$$", "fa:fa-car é 茶 ]]>", HOSTILE]


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """A scenario whose name and steps would be markup somewhere."""
    with KnowledgeBase(tmp_path_factory.mktemp("odd") / "odd.kb") as kb:
        graph = induced(kb, {"only": [*STEPS, "ring\x07 twice"]}, HOSTILE)
        assert [event.label for event in graph.events][:5] == STEPS
        yield kb


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


def pairs(links):
    return {(link.source, link.target) for link in links}


def test_leaving_out_rare_events_keeps_the_order_of_the_rest(examples):
    whole, common = examples.show(BUS), examples.graph(BUS, min_frequency=0.5)
    kept = {event.id for event in whole.events if event.frequency >= 0.5}
    closure = networkx.transitive_closure_dag(networkx.DiGraph(pairs(whole.precedes)))
    assert {event.id for event in common.events} == kept
    assert pairs(common.before) == set(closure.subgraph(kept).edges)
    assert pairs(common.precedes) == set(
        networkx.transitive_reduction(closure.subgraph(kept)).edges
    )
    assert pairs(common.precedes) - pairs(whole.precedes)


def test_json_is_the_shown_graph_and_its_closure(examples_file):
    exported = json.loads(run_kb("export", BUS, "--db", examples_file).stdout)
    assert len(exported.pop("before")) > len(exported["precedes"])
    assert exported == json.loads(run_kb("show", BUS, "--json", "--db", examples_file).stdout)


def test_graphml(examples, odd):
    graph = examples.show(BUS)
    read = networkx.parse_graphml(examples.export(BUS, "graphml").content)
    assert dict(read.nodes(data="frequency")) == {e.id: e.frequency for e in graph.events}
    for relation, links in ("precedes", graph.precedes), ("alternative_to", graph.alternatives):
        found = {(a, b) for a, b, kind in read.edges(data="relation") if kind == relation}
        assert found == pairs(links)
    read = networkx.parse_graphml(odd.export(HOSTILE, "graphml").content)
    assert [label for _, label in read.nodes(data="label")] == [*STEPS, "ring\ufffd twice"]


def test_dot(examples, odd):
    def drawn(source):
        done = subprocess.run([program("dot"), "-Tsvg"], input=source.encode(), capture_output=True)
        assert done.returncode == 0, done.stderr
        return ElementTree.fromstring(done.stdout)

    graph, picture = examples.show(BUS), drawn(examples.export(BUS, "dot").content)
    edges = {tuple(e[0].text.split("->")) for e in picture.iterfind(".//*[@class='edge']")}
    assert edges == pairs(graph.precedes + graph.alternatives)
    texts = [t.text for t in drawn(odd.export(HOSTILE, "dot").content).iterfind(".//{*}text")]
    assert {*STEPS[:4], HOSTILE} <= set(texts)


def test_mermaid(examples, odd):
    reader, graph = merman.Merman(), examples.show(BUS)
    read = json.loads(reader.parse_json(examples.export(BUS, "mermaid").content, None))
    ids = {node["id"]: event.id for node, event in zip(read["nodes"], graph.events, strict=True)}
    edges = {(ids[edge["from"]], ids[edge["to"]]) for edge in read["edges"]}
    assert edges == pairs(graph.precedes + graph.alternatives)
    picture = reader.render_svg(odd.export(HOSTILE, "mermaid").content, None)
    assert "<img" not in picture
    shown = html.unescape(re.sub("<[^>]*>", "", picture))
    assert all(step in shown for step in STEPS[:4])


def test_csv_has_every_event_and_edge(examples):
    def rows(format):
        content = examples.export(BUS, format).content.encode().decode("utf-8-sig")
        return list(csv.DictReader(StringIO(content)))

    graph = examples.show(BUS)
    assert [(r["id"], r["label"]) for r in rows("csv")] == [(e.id, e.label) for e in graph.events]
    edges = {(row["source"], row["target"]) for row in rows("csv-edges")}
    assert edges == pairs(graph.precedes + graph.alternatives)


@pytest.mark.parametrize("format", ["csv", "csv-edges"])
@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula_whatever_the_separator(odd, format, separator):
    content = odd.export(HOSTILE, format).content
    cells = [cell for row in csv.reader(StringIO(content), delimiter=separator) for cell in row]
    assert any("1+1" in cell for cell in cells)
    assert not [cell for cell in cells if cell.lstrip(' "').startswith(("=", "+", "-", "@"))]


def test_xes_holds_the_sequences_as_written(examples, odd):
    def traces(kb, scenario):
        [log] = XesXmlParser().parse(StringIO(kb.export(scenario, "xes").content))
        return {name_of(trace): list(map(name_of, trace)) for trace in log}

    def name_of(part):
        return part.get_attributes()["concept:name"].get_value()

    assert traces(examples, BUS) == {s.key: s.steps for s in examples.sequences(BUS).sequences}
    assert traces(odd, HOSTILE) == {"only": [*STEPS, "ring\ufffd twice"]}


def test_every_format_says_that_a_model_wrote_the_sequences(embedded, examples):
    embedded.ingest_library(cake := "baking a cake")
    embedded.induce()
    written = {format: embedded.export(cake, format).content for format in FORMATS}
    written["mermaid"] = merman.Merman().render_svg(written["mermaid"], None)
    for format in "svg", "markdown", "mermaid", "dot":
        assert "model-written" in written[format], format
        assert "model-written" not in examples.export(BUS, format).content, format
    for format in "csv", "csv-edges":
        assert {r["model_written"] for r in csv.DictReader(StringIO(written[format]))} == {"1.0"}
    assert networkx.parse_graphml(written["graphml"]).graph["model_written"] == 1
    assert json.loads(written["json"])["model_written"] == 1
    [log] = XesXmlParser().parse(StringIO(written["xes"]))
    assert [t.get_attributes()["model_written"].get_value() for t in log] == [True] * 8
    assert "model_written" not in examples.export(BUS, "xes").content


def test_xes_needs_no_graph_and_keeps_equal_keys_apart(embedded):
    embedded.add("log", {"1": ["open", "close"]})
    embedded.add("log", {"1": ["open", "reject"]})
    log = ElementTree.fromstring(embedded.export("log", "xes").content)
    assert len({trace[0].get("value") for trace in log.iterfind("{*}trace")}) == 2


def test_svg_runs_down_in_time_and_no_cards_overlap(examples, browser, tmp_path):
    path, graph = tmp_path / "bus.svg", examples.show(BUS)
    path.write_text(examples.export(BUS, "svg").content)
    with page_within(browser, path.as_uri()) as page:
        page.goto(path.as_uri())
        cards = page.evaluate(
            """Object.fromEntries([...document.querySelectorAll('.event')].map((event) => [
                event.dataset.event,
                [...event.querySelectorAll('.card, text')]
                    .map((part) => part.getBoundingClientRect().toJSON()),
            ]))"""
        )
    assert set(cards) == {event.id for event in graph.events}
    assert all(cards[a][0]["bottom"] < cards[b][0]["top"] for a, b in pairs(graph.precedes))
    for card, *lines, share in cards.values():
        assert all(card["left"] < line["left"] < line["right"] < share["left"] for line in lines)
        in_row = [other for other, *_ in cards.values() if other["top"] == card["top"]]
        assert sum(o["left"] < card["right"] and card["left"] < o["right"] for o in in_row) == 1


def test_svg_draws_a_chain_up_to_its_limit(examples):
    graph = examples.graph(BUS)
    events = [replace(graph.events[0], id=f"e{n}") for n in range(MOST_EVENTS_IN_SVG + 1)]
    edges = [replace(graph.precedes[0], source=a.id, target=b.id) for a, b in pairwise(events[1:])]
    chain = replace(graph, events=events[1:], precedes=edges, alternatives=[])
    assert len(ElementTree.fromstring(svg(chain)).findall(".//*[@data-source]")) == len(edges)
    with pytest.raises(InputError, match="--min-frequency"):
        svg(replace(chain, events=events))


def test_svg_keeps_text_as_text(odd):
    picture = ElementTree.fromstring(odd.export(HOSTILE, "svg").content)
    assert picture.find("{*}title").text == HOSTILE
    assert STEPS[1] in [text.text for text in picture.iterfind(".//{*}text")]


def test_the_page_works_alone(odd, browser, tmp_path):
    path = tmp_path / "odd.html"
    path.write_text(odd.export(HOSTILE, "html").content)
    with page_within(browser, path.as_uri()) as page:
        page.goto(path.as_uri())
        expect(page.locator("h1")).to_have_text(HOSTILE)
        page.locator(".event").nth(4).click()
        expect(page.locator("#panel h2")).to_have_text(HOSTILE)
        page.get_by_label("Evidence for").first.click()
        expect(page.locator(".figures")).to_contain_text("1for0against")
        assert page.evaluate("window.ran") is None


def test_a_graph_with_one_event_or_none_is_exported(embedded):
    induced(embedded, [["wake up"]])
    for format in FORMATS.keys() - {"csv-edges"}:
        assert "wake up" in embedded.export("test", format).content
    induced(embedded, [["open the door"], ["open the door"], ["sing"], ["sing"]], "split")
    picture = ElementTree.fromstring(embedded.export("split", "svg", min_frequency=1).content)
    assert float(picture.get("height")) > 0
    assert picture.find(".//*[@data-event]") is None


def test_the_command_goes_by_the_suffix_and_spares_a_store(examples, examples_file, tmp_path):
    def export(*options):
        return run_kb("export", BUS, "--db", examples_file, *options)

    assert export("-o", tmp_path / "bus.dot").returncode == 0
    assert (tmp_path / "bus.dot").read_text() == examples.export(BUS, "dot").content
    assert export("-o", tmp_path / "bus.png").returncode == 2
    copy = shutil.copy(examples_file, tmp_path / "copy.kb")  # with no lock beside it
    for file in copy, f"{copy}.wal":
        assert "belongs to a store" in export("-o", file, "-f", "json").stderr
    with pytest.raises(InputError, match="Choose from svg"):
        examples.export(BUS, "png")


def test_control_characters_reach_no_terminal_and_break_no_parser(embedded):
    induced(embedded, {"only": ["wait \x1b[31mhere\x9b", "pay\uffff now"]}, "bus\uffff")
    read = networkx.parse_graphml(embedded.export("bus\uffff", "graphml").content)
    assert "pay\ufffd now" in dict(read.nodes(data="label")).values()
    for format in "csv", "csv-edges", "dot", "mermaid", "xes":
        content = embedded.export("bus\uffff", format).content
        assert "31mhere" in content
        assert not set(content) & set("\x1b\x9b\uffff")
