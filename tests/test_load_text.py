import textwrap

import pytest

from tests.loading import loaded, named, refusal, steps

STORY = (
    "Last Tuesday my car would not start, so I walked down to the stop on the corner and waited "
    "there in the rain. When the bus came I paid the driver and found a seat near the back. It "
    "took us nearly an hour to reach the centre, where I got off."
)


@pytest.mark.parametrize("name", ["t.md", "t.txt"])
@pytest.mark.parametrize(
    "body",
    [
        "- wait\n- pay\n\n- board\n- sit",
        "* wait\n* pay\n---\n* board\n* sit",
        "1. wait\n2. pay\n1. board\n2. sit",
        "1. wait\n\n2. pay\n\n1. board\n\n2. sit",
        "1) wait\n1) pay\n\n1) board\n1) sit",
        "• wait\n• pay\n\n• board\n• sit",
        "Step 1: wait\nStep 2: pay\n\nStep 1: board\nStep 2: sit",
        "    - wait\n    - pay\n\n    - [x] board\n    - [ ] sit",
        "wait\npay\n\nboard\nsit",
        "wait\r\npay\r\n \r\nboard\r\nsit\r\n",
        "wait\npay\n---\nboard\nsit",
        "1. wait\n\nBe patient.\n\n2. pay\n\nboard\nsit",
        "## Version 1\n- wait\n- pay\n## Version 2\n- board\n- sit",
        "## Ingredients\n- coins\n## Steps\n- wait\n  - pay\n\n- board\n- sit",
        "- At the stop:\n  - wait\n- pay\n\n- board\n- sit",
        "## Step 1: wait\nAt the stop.\n## Step 2\npay\n## Step 1: board\n## Step 2: sit",
    ],
)
def test_lists_and_blocks_are_sequences_of_their_heading(tmp_path, name, body):
    found = named(tmp_path, name, f"# Scripts\n\n# bus\n\n{body}")
    assert sorted(found) == [("bus", "board", "sit"), ("bus", "wait", "pay")]


@pytest.mark.parametrize(
    "content",
    [
        "bus\n===\nwait\npay\n\ntea\n---\nboil\npour",
        "bus:\nwait\npay\n\ntea:\nboil\npour",
        "bus\n1. wait\n2. pay\n\ntea\n1. boil\n2. pour",
        "bus:\n- wait\n- pay\ntea:\n- boil\n- pour",
        "---\ntitle: two\n---\n# bus\nwait\n\npay\n# tea\nboil\n\npour",
    ],
)
def test_other_ways_to_name_a_scenario(tmp_path, content):
    assert named(tmp_path, "t.txt", content) == [("bus", "wait", "pay"), ("tea", "boil", "pour")]


def test_the_file_names_the_scenario_where_no_heading_does(tmp_path):
    assert named(tmp_path, "making_tea.txt", "boil\npour") == [("making tea", "boil", "pour")]


def test_markup_counts_only_in_markdown(tmp_path):
    content = "- **press** <Enter>\n- see [it](x),\n  then `go`"
    assert steps(tmp_path, "t.md", content) == [["press <Enter>", "see it, then go"]]
    assert steps(tmp_path, "t.txt", content) == [["**press** <Enter>", "see [it](x), then `go`"]]


def test_what_is_left_out_is_named(tmp_path):
    result = loaded(tmp_path, "t.md", f"# bus\n\n{STORY}\n\n- wait\n- pay\n\n```\n- code\n```")
    assert [sequence.steps for sequence in result.sequences] == [("wait", "pay")]
    assert "line 3, line 8" in result.notes[0]


@pytest.mark.parametrize(
    "content",
    [
        STORY,
        f"My day\n\n{STORY}\n{STORY}",
        textwrap.fill(STORY, 72) + "\n\n" + textwrap.fill(STORY, 60),
        "I went to the stop. I paid. I sat down.",
        f"1. Monday\n{STORY}\n{STORY}\n{STORY}",
    ],
)
def test_running_prose_is_refused(tmp_path, content):
    assert "--format stories" in refusal(tmp_path, "t.txt", content)


def test_steps_written_as_sentences_are_not_prose(tmp_path):
    lines = ["Walk to the nearest bus stop.", "Wait. Be patient.", "Pay the driver."]
    assert steps(tmp_path, "t.txt", "\n".join(lines)) == [lines]


@pytest.mark.parametrize(
    "recipe",
    [
        "# Pancakes\nServes 4\nTakes 10 min\n## Ingredients\n### Batter\n- eggs\n- flour\n"
        "## Instructions\n1. mix\n2. fry\n## Nutrition\n- 200 kcal\n- 3 g fat",
        "# Pancakes\n## 🥚 Ingredients\n- eggs\n- flour\n## 🍳 Method\n1. mix\n2. fry",
        "Pancakes\n\nIngredients (serves 4):\n- eggs\n- flour\n\nMethod:\n1. mix\n2. fry",
    ],
)
def test_only_a_recipes_method_is_a_sequence(tmp_path, recipe):
    assert named(tmp_path, "t.md", recipe) == [("Pancakes", "mix", "fry")]


@pytest.mark.parametrize(
    "recipe",
    [
        "# Pie\n## Instructions\n### Dough\n1. mix\n2. roll\n### Filling\n1. chop\n2. bake",
        "# Pie\n## Method\n1. mix\n### Preparation\n2. roll\n### Tips\n- hurry\n"
        "### Filling\nchop\nbake",
        "## Steps\n### Dough\n#### Step 1: mix\n#### Step 2: roll\n### Filling\n- chop\n- bake",
        "# Ingredients\n- flour\n# Directions\n## Dough\n- mix\n- roll\n## Filling\n- chop\n- bake",
        "## Method\n**For the dough:**\n1. mix\n2. roll\n\n**For the filling:**\n1. chop\n2. bake",
        "Pie\n\nIngredients:\n\nFor the dough:\n- flour\n- water\n\nMethod:\n\n"
        "For the dough:\n1. mix\n2. roll\n\nFor the filling:\n1. chop\n2. bake",
    ],
)
def test_the_parts_of_a_method_are_one_sequence(tmp_path, recipe):
    assert named(tmp_path, "Pie.md", recipe) == [("Pie", "mix", "roll", "chop", "bake")]
    assert "parts of one sequence" in loaded(tmp_path, "Pie.md", recipe).notes[0]


@pytest.mark.parametrize(
    ("content", "second"),
    [
        ("# Instructions\n## pie\n- mix\n- bake\n## tea\n- boil\n- pour", "tea"),
        ("# pie\n## Steps\n### Version 1\n- mix\n- bake\n### Version 2\n- boil\n- pour", "pie"),
        ("# pie\n## Steps\n### A\n- mix\n### B\n- bake\n# pie\n## Steps\n- boil\n- pour", "pie"),
    ],
)
def test_other_scenarios_and_versions_are_no_parts(tmp_path, content, second):
    assert named(tmp_path, "t.md", content) == [("pie", "mix", "bake"), (second, "boil", "pour")]


def test_a_dot_within_a_files_name_stays_in_its_scenario(tmp_path):
    assert named(tmp_path, "1. making tea.txt", "boil\npour") == [("1. making tea", "boil", "pour")]
