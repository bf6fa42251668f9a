"""The docs are true: their commands and queries run, and they cover every command."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from kb.cli import load_commands
from tests.helpers import BUS, EXAMPLES, ROOT

PAGES = {path: path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[ROOT / page], re.DOTALL)


def commands(group=None, prefix="kb"):
    if group is None:
        group = typer.main.get_command(load_commands())
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}", command


@pytest.mark.parametrize("query", blocks("docs/schema.md", "cypher"), ids=lambda query: "recipe")
def test_cypher_recipes_give_the_same_rows_on_both_stores(either_examples, examples, query):
    given = {"scenario": BUS, "step": "pay the fare"}
    parameters = {name: value for name, value in given.items() if f"${name}" in query}
    rows = either_examples.cypher(query, parameters).rows
    assert rows
    assert rows == examples.cypher(query, parameters).rows


def test_every_command_has_an_example_json_output_and_docs():
    for name, command in commands():
        assert "Example:" in command.help, name
        assert name == "kb mcp" or any("--json" in option.opts for option in command.params), name
        assert any(name in text for text in PAGES.values()), name


def test_the_examples_of_questions_and_corrections_run(examples_file, tmp_path):
    lines = [
        line
        for name, command in commands()
        if command.rich_help_panel in ("Ask", "Browse") or name.startswith("kb correct")
        for line in re.findall(r"Example: (kb .*)", command.help)
        if "--file" not in line and "correct undo" not in line
    ]
    for page in "README.md", "docs/questions.md", "docs/reasoning.md":
        lines += re.findall(r'(?:^|`)(kb \w+ "[^`\n#]*)', PAGES[ROOT / page], re.MULTILINE)
    assert len(lines) > 40
    store = shutil.copy(examples_file, tmp_path)
    for line in lines:
        result = CliRunner().invoke(load_commands(), [*shlex.split(line)[1:], "--db", store])
        assert result.exit_code == 0, (line, result.exception, result.output)
        if line.startswith("kb correct"):
            shutil.copy(examples_file, tmp_path)


def test_the_python_example_runs(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    (program,) = blocks("docs/questions.md", "python")
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert "get on the bus" in output.lower()


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
