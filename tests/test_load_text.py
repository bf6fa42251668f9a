import textwrap

import pytest

from kb.loaders import load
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
        "bus\n===\nwait\npay\n\ntea\n===\nboil\npour",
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


FIX = "1. delete old logs\n2. restart the service\n"
FIX_BULLETS = "- delete old logs\n- restart the service\n"
CODE = "\n```sh\nappctl status\n```\n\n"


@pytest.mark.parametrize(
    "content",
    [
        f"# Disk is full\n## Auswirkungen\n- Uploads scheitern\n- Logs fehlen\n## Behebung\n{FIX}",
        f"# Disk is full\n## Impact\n- Uploads fail.\n- Logs are lost.\n"
        f"## Mitigation\n{FIX_BULLETS}",
        f"# Disk is full\n## Impact\nSlow uploads.\nLost logs.\n## Mitigation\n{FIX_BULLETS}",
        f"# Disk is full\n## Impact\n1. Uploads fail\n2. Logs are lost\n## Mitigation\n{FIX}",
        f"# Disk is full\n## Auswirkungen\n1. Upload scheitert\n2. Log fehlt\n## Behebung\n{FIX}",
        f"# Disk is full\n## Possible causes\n1. A leak\n2. A big upload\n## Resolution\n{FIX}",
        f"# Disk is full\n## Effects\n1. Mail is late\n2. Logs are lost\n## Fix\n{FIX_BULLETS}",
        f"# Disk is full\n## Impact\n- Block all uploads\n## Mitigation\n{FIX}",
        "# Disk is full\n## Diagnosis\n- delete old logs\n## Fix\n1. restart the service",
        "# Disk is full\n## Preparation\n- delete old logs\n## Finish\n- restart the service",
        f"# Disk is full\n## 1. Voraussetzungen\n- Zugriff\n## 2. Durchführung\n{FIX}",
        '# Disk is full\n## {{% heading "prerequisites" %}}\n1. You have a cluster\n'
        f"## Clean up\n{FIX}",
        f"Disk is full\nOwner: storage\nSeverity: 2\n\n{FIX}",
        f"Disk is full\n\nFolgen\n- Uploads scheitern\n\nBehebung\n{FIX}",
        f"# Disk is full\n\n- Laptop\n- VPN\n\n{FIX}",
        f"# Disk is full\n## Meaning\nNo space is left.\n## Mitigation\n{FIX_BULLETS}",
        "# Disk is full\n## Diagnosis\n1. delete old logs\n## Mitigation\n1. restart the service",
        "# Disk is full\n## First aid\n1. delete old logs\n"
        "## Long-term fix\n2. restart the service",
        "# Disk is full\n## Freeing the space\n1. delete old logs\n"
        "## Restoring the service\n1. restart the service",
        f"# Disk is full\n\n**Impact:**\n- Uploads fail\n\n**Mitigation:**\n{FIX}",
        f"# Disk is full\n# Impact\n- Uploads fail\n- Logs are lost\n# Mitigation\n{FIX}",
        f"# Disk is full\n\n- Owner: storage team\n- Severity: high\n\n{FIX}",
        f"# Disk is full\n1. [Impact](#impact)\n2. [Fix](#fix)\n"
        f"## Impact\nIt is bad.\n## Fix\n{FIX}",
        f"# Disk is full\n## Fix\n{FIX}## Liens\n- [Grafana](g.html)\n- wiki\n",
        f"# Disk is full\n## 1. Purpose\nWhy.\n## 2. Scope\n- all hosts\n## 3. Procedure\n{FIX}",
        f"Disk is full\n\nImpact:\n- Uploads fail\n- Logs are lost\n\nMitigation:\n{FIX}",
        f"---\ntitle: 'Disk is full'\ntags:\n  - ops\n---\n"
        f"## Impact\n- Uploads fail\n## Fix\n{FIX}",
        f'+++\ntitle = "Disk is full"\n+++\n# Impact\n- Uploads fail\n# Fix\n{FIX}',
        f"---\ntitle: >-\n  Disk is\n  full\n---\n## Behebung\n{FIX}".replace("\n", "\r\n"),
        f"---\ntitle: disk-full\n---\n# Disk is full\n{FIX}",
        f"# Disk is full\n"
        f"## 1. Clean up\n- delete old logs{CODE}## 2. Recover\n- restart the service",
        "# Disk is full\n## 1. Clean up\n- delete old logs\n## 2. restart the service\nAt once.",
        f"# Disk is full\n## Schritt 1: delete old logs\n{CODE}## Schritt 2: restart the service",
        "# Disk is full\n## Impact\n- Uploads fail\n## Fix\n### 1) delete old logs\nAll.\nEach.\n"
        "### 2) restart the service",
        f"# Disk is full\n- delete old logs\n{CODE}- restart the service",
        f"# Disk is full\n1. delete old logs\n{CODE}It prints the size.\n\n1. restart the service",
        "# Disk is full\n1. delete old logs\n\n   ```\n   rm\n   ```\n\n   It is slow.\n"
        "2. restart the service",
        "# Disk is full\n-\u00a0delete old logs\n-\u202frestart the service",
        "#\u00a0Disk is full\n1. delete old logs\n2.restart the service",
    ],
)
def test_a_document_is_about_its_title(tmp_path, content):
    right = [("Disk is full", "delete old logs", "restart the service")]
    assert named(tmp_path, "t.md", content) == right


def test_a_document_with_no_title_is_about_its_files_name(tmp_path):
    content = f"## Impact\n- Uploads fail\n- Logs are lost\n## Mitigation\n{FIX}"
    assert named(tmp_path, "disk.md", content) == [
        ("disk", "delete old logs", "restart the service")
    ]


@pytest.mark.parametrize(
    "above",
    [
        "## Zutaten\n- 200 ml Wasser\n- 1 Teebeutel\n## Zubereitung\n",
        "## Zutaten\n- Wasser\n- Teebeutel\n## Zubereitung\n",
        "## Zutaten\n1. 200 ml Wasser\n2. 1 Teebeutel\n## Zubereitung\n",
        "- ⏲ Zeit: 5 Min.\n- Portionen: 1\n## Zubereitung\n",
        "Zutaten:\n- Wasser 200 ml\n- Zucker 1 TL\n\nZubereitung:\n",
        "- 200 ml Wasser\n- 1 Teebeutel\n\n---\n",
    ],
)
@pytest.mark.parametrize("markers", [("1.", "2."), ("-", "-")])
def test_ingredients_are_no_steps_in_any_language(tmp_path, above, markers):
    content = "# Tee\n{}{} Das Wasser kochen\n{} Den Teebeutel einlegen".format(above, *markers)
    assert named(tmp_path, "t.md", content) == [
        ("Tee", "Das Wasser kochen", "Den Teebeutel einlegen")
    ]


@pytest.mark.parametrize(
    ("layout", "names"),
    [
        ("# Everyday life\n## {}\n{}## {}\n{}", ["Making tea", "Riding a bus"]),
        ("# Our runbooks\nRead these.\n## {}\n{}## {}\n{}", ["Tea", "Bus"]),
        ("# My scripts\n## 1. {}\n{}## 2. {}\n{}", ["Tea", "Bus"]),
        (
            "# Alltag\n## {}\n### Was\n- x\n### Wie\n{}## {}\n### Was\n- y\n### Wie\n{}",
            ["Tee", "Bus"],
        ),
        ("## {}\n{}## {}\n{}", ["Tee kochen", "Bus fahren"]),
        ("# {}\n{}# Notes\n- none\n# {}\n{}", ["Tea", "Bus"]),
        (
            "{}\n\nIngredients:\n- x\n\nMethod:\n{}\n{}\n\nIngredients:\n- y\n\nMethod:\n{}",
            ["Tea", "Bus"],
        ),
    ],
)
def test_a_document_may_plainly_list_several_scenarios(tmp_path, layout, names):
    content = layout.format(names[0], "1. boil\n2. pour\n", names[1], "1. wait\n2. pay\n")
    assert named(tmp_path, "t.md", content) == [
        (names[0], "boil", "pour"),
        (names[1], "wait", "pay"),
    ]


def test_sections_that_say_the_same_are_versions(tmp_path):
    content = "# Making tea\n## Ann\n1. boil water\n2. pour it\n## Bo\n1. boil the water\n2. pour"
    assert steps(tmp_path, "t.md", content) == [
        ["boil water", "pour it"],
        ["boil the water", "pour"],
    ]


def test_an_ambiguous_document_names_options_that_work(tmp_path):
    content = "# Alltag\n## Tee kochen\n1. a\n2. b\n## Bus fahren\n1. c\n2. d"
    assert "--sections" in refusal(tmp_path, "t.md", content)
    assert named(tmp_path, "t.md", content, sections="parts") == [("Alltag", *"abcd")]
    assert named(tmp_path, "t.md", content, sections="sequences") == [
        ("Alltag", *"ab"),
        ("Alltag", *"cd"),
    ]
    assert named(tmp_path, "t.md", content, sections="scenarios") == [
        ("Tee kochen", *"ab"),
        ("Bus fahren", *"cd"),
    ]
    content = (
        "# Platte voll\n## Folgen\n- Uploads scheitern\n## Behebung\n- Logs löschen\n- neu starten"
    )
    assert "--steps-under" in refusal(tmp_path, "t.md", content)
    right = [("Platte voll", "Logs löschen", "neu starten")]
    assert named(tmp_path, "t.md", content, steps_under=["behebung"]) == right


def test_in_a_folder_an_ambiguous_document_is_skipped_and_folders_name_scenarios(tmp_path):
    files = {
        "tea/steps.txt": "boil\npour",
        "tea/2.txt": "fill\ndrink",
        "bus/steps.txt": "wait\npay",
        "tee/schritte.txt": "kochen\ntrinken",
        "ann/bus.txt": "board\nsit",
        "unclear.md": "# Disk\n## Impact\n- Service outage\n## Mitigation\nCall the team.",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    result = load([tmp_path])
    assert [s.scenario for s in result.sequences] == ["bus", "bus", "tea", "tea", "tee"]
    assert result.skipped_files == [str(tmp_path / "unclear.md")]


@pytest.mark.parametrize(
    "first", ["- wait\n- pay", "- wait 5 minutes\n- pay 2 dollars", "1. wait\n2. pay"]
)
def test_a_terse_list_beside_another_writers_is_kept(tmp_path, first):
    assert (
        len(steps(tmp_path, "t.md", f"# bus\n{first}\n\n---\n- walk and wait\n- sit and pay")) == 2
    )


def test_alternatives_are_not_joined(tmp_path):
    content = "# Tea\n## Method 1: kettle\n1. a\n2. b\n## Method 2: pot\n1. c\n2. d"
    assert named(tmp_path, "t.md", content) == [("Tea", *"ab"), ("Tea", *"cd")]
    content = "# Tee\n## Antwort 1\n1. a\n2. b\n## Antwort 2\n1. c\n2. d"
    assert "--sections" in refusal(tmp_path, "t.md", content)
    assert named(tmp_path, "t.md", content, sections="sequences") == [
        ("Tee", *"ab"),
        ("Tee", *"cd"),
    ]


def test_a_plural_title_does_not_make_scenarios_of_a_runbooks_sections(tmp_path):
    content = f"# Backup procedures\n## Impact\n- Uploads fail\n## Mitigation\n{FIX}"
    assert "--sections" in refusal(tmp_path, "t.md", content)
    assert steps(tmp_path, "t.md", content, sections="parts") == [
        ["delete old logs", "restart the service"]
    ]


def test_a_runbooks_only_list_may_be_no_steps(tmp_path):
    content = "# Disk\n## Impact\n- Uploads fail\n## Fix\nCall us.\n## Links\n- [wiki](w.html)"
    assert "--steps-under" in refusal(tmp_path, "t.md", content)


def test_a_methods_steps_may_look_like_facts(tmp_path):
    content = "# Bus\n## Tools\n- coins\n## Steps\n- Driver: open door\n- Rider: pay"
    assert steps(tmp_path, "t.md", content) == [["Driver: open door", "Rider: pay"]]


PANCAKES, OMELETTE = "1. mix it\n2. fry it\n", "1. whisk the eggs\n2. serve with pancakes\n"


@pytest.mark.parametrize(
    "layout",
    [
        "# Breakfast\n## Pancakes\n{}## Omelette\n{}",
        "# What I cook on a Sunday\n## About\nThese are quick.\n## Pancakes\n{}## Omelette\n{}",
        "# Breakfast\n## Contents\n- Pancakes\n- Omelette\n## Pancakes\n{}## Omelette\n{}",
        "# Omas Küche\n## Pancakes\n- 2 Eier\n\n{}## Omelette\n- 3 Eier\n\n{}",
        "# Cookbook\n## Breakfast\n### Pancakes\n{}### Omelette\n{}## Drinks\nAsk for them.",
    ],
)
def test_dishes_are_not_joined_unasked(tmp_path, layout):
    content = layout.format(PANCAKES, OMELETTE)
    assert "--sections scenarios" in refusal(tmp_path, "t.md", content)
    assert named(tmp_path, "t.md", content, sections="scenarios") == [
        ("Pancakes", "mix it", "fry it"),
        ("Omelette", "whisk the eggs", "serve with pancakes"),
    ]


@pytest.mark.parametrize(
    ("title", "rest"),
    [
        ("QueueStuck", "## Now\n{}## Later\n{}"),
        ("Empty the queue", "## Now\n{}## Later\n{}"),
        ("Queue backlog", "## Diagnosis\n{}## Later\n{}"),
        ("Pie", "## Ingredients\n- flour\n## Dough\n{}## Filling\n{}"),
        ("Pie", "## For the dough\n{}## For the filling\n{}"),
        ("Pie", "## Eggs\n{}## Assembly\n{}"),
    ],
)
def test_sections_that_are_plainly_stages_are_joined(tmp_path, title, rest):
    assert named(tmp_path, "t.md", f"# {title}\n{rest.format(PANCAKES, OMELETTE)}") == [
        (title, "mix it", "fry it", "whisk the eggs", "serve with pancakes")
    ]


@pytest.mark.parametrize(
    "headings",
    [
        ("Auswirkungen", "Diagnose", "Behebung"),
        ("Impact", "Diagnostic", "Résolution"),
        ("Síntomas", "Análisis", "Solución"),
    ],
)
def test_headings_tell_which_bullets_are_steps_in_other_languages(tmp_path, headings):
    content = "# Platte\n## {}\n- Uploads scheitern\n## {}\n- Größe messen\n## {}\n- Logs löschen"
    right = [("Platte", "Größe messen", "Logs löschen")]
    assert named(tmp_path, "t.md", content.format(*headings)) == right


@pytest.mark.parametrize(
    "content",
    [
        "# Update\n## 1. Vorher\n- sichern\n## 2. Durchführung\n- einspielen\n- neu starten",
        "# Disk\n## Impact\n1. Slow uploads\n2. Lost logs\n## Mitigation\nCall the team.",
    ],
)
def test_a_list_that_may_or_may_not_be_steps_is_asked_about(tmp_path, content):
    assert "--steps-under" in refusal(tmp_path, "t.md", content)
