"""JSON, JSON Lines, schema.org, sequence XML and XES."""

import json

import pytest

from kb.loaders import load
from tests.loading import by_key, loaded, named, refusal, steps

RINSE = {"@type": "HowToStep", "text": "Rinse."}
BOIL = {"@type": "HowToStep", "name": "Boiling", "text": "Boil."}


def recipe(instructions, **more):
    return {"@type": "Recipe", "name": "Rice", "recipeInstructions": instructions, **more}


def event(name, time, transition="complete"):
    return (
        f'<event><string key="concept:name" value="{name}"/>'
        f'<date key="time:timestamp" value="2024-05-01T{time}"/>'
        f'<string key="lifecycle:transition" value="{transition}"/></event>'
    )


def test_json_lines_keep_keys_and_texts_as_written(tmp_path):
    content = (
        '\ufeff{"id": 1.10, "steps": [" a ", "", "b\u2028c"]}\r\n\n{"ID": "007", "Steps": ["1"]}'
    )
    assert by_key(tmp_path, "t.jsonl", content) == {"1.10": [" a ", "b\u2028c"], "007": ["1"]}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"steps": ["a"]', "not JSON"),
        ('{"stepz": ["a"]}', "stepz"),
        ('{"steps": ["a", 1.5]}', "step 2 is not a text"),
        ('{"steps": ["a"], "id": true}', '"id"'),
        ('{"steps": ["a"], "steps": ["b"]}', "twice"),
        ('{"steps": ["\\ud800"]}', "Unicode"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, line, cause):
    message = refusal(tmp_path, "t.jsonl", '{"steps": ["a"]}\n' + line)
    assert "line 2" in message
    assert cause in message


@pytest.mark.parametrize(
    "value",
    [
        ["wait", "pay"],
        [["wait", "pay"]],
        {"steps": ["wait", "pay"]},
        [{"scenario": "bus", "id": 1, "steps": ["wait", "pay"]}],
        {"bus": [["wait", "pay"]]},
        {"scenario": "bus", "sequences": [{"steps": ["wait", "pay"]}]},
    ],
)
def test_shapes_of_json(tmp_path, value):
    assert named(tmp_path, "bus.json", json.dumps(value)) == [("bus", "wait", "pay")]


def test_a_line_that_lacks_the_scenario_that_others_have_is_pointed_out(tmp_path):
    content = '{"scenario": "bus", "steps": ["a"]}\n{"steps": ["b"]}'
    assert "went to 'mine'" in loaded(tmp_path, "mine.jsonl", content).notes[0]


def test_a_step_with_only_a_name_is_one_step(tmp_path):
    step = {"@type": "HowToStep", "name": "Rinse the rice", "text": None}
    assert steps(tmp_path, "t.json", json.dumps(recipe(step))) == [["Rinse the rice"]]


@pytest.mark.parametrize(
    "document",
    [
        recipe([RINSE, BOIL]),
        recipe(["Rinse.", None, "Boil."]),
        recipe("Rinse. Boil."),
        recipe("1. Rinse. 2. Boil."),
        recipe("For the rice:\n1.\u00a0Rinse.\n2. Boil."),
        recipe("<ol><li><b>Rinse</b>.</li><li>Boil&#46;</li></ol>"),
        recipe([{**BOIL, "position": 10}, {**RINSE, "position": "2"}]),
        recipe([{"@type": "HowToSection", "name": "First", "itemListElement": RINSE}, BOIL]),
        recipe({"@type": "ItemList", "itemListElement": [{"item": RINSE}, {"item": BOIL}]}),
        recipe([RINSE, {"@type": "HowToTip", "text": "Relax."}, BOIL]),
        {"@graph": [recipe([{"@id": "#1"}, BOIL]), {"@id": "#1", **RINSE}]},
        {"mainEntity": {"@type": ["schema:HowTo"], "name": "Rice", "step": [RINSE, BOIL]}},
    ],
)
@pytest.mark.parametrize("name", ["t.jsonld", "t.html"])
def test_shapes_of_schema_org(tmp_path, document, name):
    content = json.dumps(document)
    if name == "t.html":
        script = '<script type="application/ld+json">{}</script>'.format
        content = "<p>Hello" + script("{broken") + script(content) * 2
    assert named(tmp_path, name, content) == [("Rice", "Rinse.", "Boil.")]


def test_one_string_is_not_split_at_abbreviations_or_amounts(tmp_path):
    right = ["Add 1.5 tbsp. Dijon and heat to <90 C.", "Wait 5 min. or so."]
    assert steps(tmp_path, "t.json", json.dumps(recipe(" ".join(right)))) == [right]


def test_links_that_lead_nowhere_or_in_circles_are_refused(tmp_path):
    assert "#2" in refusal(tmp_path, "t.json", json.dumps(recipe({"@id": "#2"})))
    circle = recipe({"@id": "#1", "itemListElement": {"@id": "#1"}})
    assert "#1" in refusal(tmp_path, "t.json", json.dumps(circle))


def test_every_recipe_of_the_corpus_loads(data):
    result = load([data / "recipes"])
    assert (len(result.sequences), result.empty, len(result.skipped_files)) == (100, 0, 1)
    assert not any("\n" in step or "&#" in step for s in result.sequences for step in s.steps)


def test_descript_gives_its_sequences_and_not_its_gold_sets(data):
    result = load([data / "descript"])
    files = list((data / "descript" / "esds").rglob("*.xml"))
    assert len(result.sequences) == sum(file.read_bytes().count(b"<script ") for file in files)
    assert sorted(result.sources) == sorted(str(file.resolve()) for file in files)


def test_sequence_xml_is_ordered_by_slot_and_keyed_by_source_and_id(tmp_path):
    content = """<scripts>
        <script id="1" source="2"><item slot="10" text="c"/><item slot="2" original="b"/></script>
        <script id="1"><item text="a &amp; b"/></script></scripts>"""
    assert by_key(tmp_path, "t.xml", content) == {"2:1": ["b", "c"], "1": ["a & b"]}
    assert named(tmp_path, "make_tea.new.xml", content)[0][0] == "make tea"
    phrased = content.replace("<scripts>", '<scripts phrase="bus">')
    assert named(tmp_path, "t.xml", phrased)[0][0] == "bus"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            '<scripts><script id="4"><item slot="x" text="a"/></script></scripts>',
            "script 4, item 1",
        ),
        ("<scripts><script><item/></script></scripts>", '"text"'),
        ("<scripts>\n<script></scripts>", "line 2"),
        ("<log/>", "--format xes"),
    ],
)
def test_bad_xml_is_named_with_its_cause(tmp_path, content, cause):
    assert cause in refusal(tmp_path, "t.xml", content)


def test_xes_gives_each_activity_once_in_order_of_time(tmp_path):
    events = [
        event("sit", "08:02:00Z"),
        event("board", "07:00:00Z", "start"),
        event("board", "09:00:00.000+02:00"),
        event("pay", "08:02:00Z"),
    ]
    content = f"""<log xmlns="http://www.xes-standard.org/">
        <global scope="event"><string key="concept:name" value="none"/></global>
        <string key="concept:name" value="bus"/>
        <trace><string key="concept:name" value="01"/>{"".join(events)}</trace><trace/></log>"""
    result = loaded(tmp_path, "t.xes", content)
    assert [(s.scenario, s.key, s.steps) for s in result.sequences] == [
        ("bus", "01", ("board", "sit", "pay"))
    ]
    assert result.empty == 1
    assert steps(tmp_path, "t.xes", content, file_order=True) == [["sit", "board", "pay"]]
    assert "trace '01', event 1" in refusal(tmp_path, "t.xes", content, step_column="Activity")


def test_a_title_names_the_scenario_when_nothing_else_does(tmp_path):
    lines = '{"title": "tea", "steps": ["a"]}\n{"title": "x", "scenario": "bus", "steps": ["b"]}'
    assert [s.scenario for s in loaded(tmp_path, "t.jsonl", lines).sequences] == ["tea", "bus"]


@pytest.mark.parametrize(
    "document",
    [
        {"@TYPE": "RECIPE", "Name": "Rice", "RecipeInstructions": [{"Text": "Rinse."}, BOIL]},
        {
            "type": "HowTo",
            "http://schema.org/name": "Rice",
            "http://schema.org/step": [RINSE, BOIL],
        },
        recipe("&amp;lt;p&amp;gt;Rinse.&amp;lt;/p&amp;gt;&lt;p&gt;Boil&amp;#46;&lt;/p&gt;"),
        recipe([{"name": "Rinse.", "item": {"@id": "https://example.org/1"}}, BOIL]),
        recipe([{"name": "Rinse.", "item": "/rice#1"}, BOIL]),
        recipe([{"description": "Rinse.", "itemListElement": {"@type": "howtotip"}}, BOIL]),
        recipe([{"@type": "HowTo", "name": "Washing", "step": RINSE}, BOIL]),
        {"@graph": [recipe([RINSE], **{"@id": "#a"}), recipe([{"@id": "#a"}, BOIL])]},
    ],
)
def test_schema_org_as_sites_write_it(tmp_path, document):
    assert named(tmp_path, "t.json", json.dumps(document)) == [("Rice", "Rinse.", "Boil.")]


@pytest.mark.parametrize(
    "body",
    [
        "<ol itemprop=recipeInstructions><li>Rinse.<li><b>Boil</b>.</ol>",
        "<div itemprop=recipeInstructions><h3>Method </h3><ol><li>Rinse.<li>Boil.</ol>",
        "<li itemprop=step><b>1</b><p>Rinse.</p></li><li itemprop=step><b>2</b><p>Boil.</p></li>",
        "<p itemprop=recipeInstructions>Rinse. <!-- an ad --><script>ad()</script>\n Boil.",
        "<meta itemprop=step content=Rinse.><p itemprop=step itemscope itemref=b></div>"
        "<p id=b itemprop=text>Boil.",
        "<p itemprop=step itemscope itemtype=//schema.org/HowToStep>Rinse.</p>"
        "<p itemprop=step itemscope><b itemprop=name>Heat</b> <i itemprop=text>Boil.</i></p>",
    ],
)
def test_microdata(tmp_path, body):
    author = "<p itemprop=author itemscope><i itemprop=name>Cook</i></p>"
    summary = '<script type="application/ld+json">{"@type": "Recipe", "name": "Rice"}</script>'
    page = f"{summary}<div itemscope itemtype=http://schema.org/Recipe>{author}"
    page += f"<h1 itemprop=name>Rice</h1>{body}"
    assert named(tmp_path, "t.html", page) == [("Rice", "Rinse.", "Boil.")]


@pytest.mark.parametrize(
    ("value", "options"),
    [
        ({"steps": [{"step": 10, "description": "pay"}, {"step": 2, "description": "wait"}]}, {}),
        ({"steps": [{"name": "wait", "time": "5 min"}, {"name": "pay", "time": "1 min"}]}, {}),
        ({"steps": ["wait", {"text": "pay"}]}, {}),
        ([{"steps": ["wait", "pay"]}], {}),
        (
            {"steps": [{"text": t, "start": n} for t, n in [("pay", 2), ("x", -1), ("wait", 1)]]},
            {"missing": "-1"},
        ),
        ({"ingredients": ["coins"], "directions": ["wait", "pay"]}, {}),
        (
            {"annotations": [{"result": [{"value": {"text": ["wait", "pay"]}}]}]},
            {"step_column": "annotations.result.value.text"},
        ),
        ({"steps": {"2": "pay", "1": "wait"}}, {}),
        ({"id": 1, "steps": "1. wait\n2. pay"}, {}),
        (
            {"was": ["wait", "pay"], "thema": "bus"},
            {"step_column": "was", "scenario_column": "thema"},
        ),
        ({"data": {"was": [{"t": "wait"}, {"t": "pay"}]}}, {"step_column": "data.was.t"}),
        (
            {"steps": [{"t": "pay", "n": 2}, {"t": "wait", "n": 1}]},
            {"step_column": "t", "order_column": "n"},
        ),
    ],
)
@pytest.mark.parametrize("name", ["bus.json", "bus.jsonl"])
def test_json_fields_are_found_or_named_like_columns(tmp_path, value, options, name):
    assert named(tmp_path, name, json.dumps(value), **options) == [("bus", "wait", "pay")]


def test_json_may_have_an_object_for_each_event(tmp_path):
    events = [{"case": 1, "activity": "pay", "time": 2}, {"case": 1, "activity": "wait", "time": 1}]
    for content in json.dumps(events), "\n".join(json.dumps(e, indent=2) for e in events):
        assert by_key(tmp_path, "t.json", content) == {"1": ["wait", "pay"]}


def test_unclear_json_fields_are_named(tmp_path):
    assert "was, wo" in refusal(tmp_path, "t.json", '{"steps": [{"was": "a", "wo": "b"}]}')
    assert "'wer'" in refusal(tmp_path, "t.json", '{"steps": ["a"]}', case_column="wer")
    assert "line 2" in refusal(tmp_path, "t.json", '{"steps": ["a"]}\n{"steps": [')


@pytest.mark.parametrize("page", ["", "<!-- soon", "<p>Hello"])
def test_a_page_with_no_procedure_is_skipped_in_a_folder(tmp_path, page):
    (tmp_path / "index.html").write_text(page)
    assert load([tmp_path]).skipped_files == [str(tmp_path / "index.html")]


@pytest.mark.parametrize("name", ["t.json", "t.jsonl"])
def test_single_steps_in_json_are_not_stored_unasked(tmp_path, name):
    prompts = '{"steps": ["Describe tea"]}\n{"steps": ["Describe a bus ride"]}'
    assert "--single-steps" in refusal(tmp_path, name, prompts)
    assert len(steps(tmp_path, name, prompts, single_steps=True)) == 2
    joined = '{"steps": ["boil; pour"]}'
    assert "--step-separator" in refusal(tmp_path, name, joined)
    assert steps(tmp_path, name, joined, step_separator=";") == [["boil", "pour"]]
