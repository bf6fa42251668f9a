"""Questions, searches and evaluation in a store of the library's scripts."""

import json
import re
import shlex

import pytest

from kb import InputError, KnowledgeBase, NotFoundError
from kb.library import scripts
from kb.library.splits import split_of
from tests.helpers import ROOT, call_kb

BUS, CAKE = "riding on a bus", "baking a cake"
RIVALS = "taking the underground", "going on a train", "taking a taxi"


@pytest.fixture(scope="module")
def library_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("library") / "scripts.kb"
    common = [name for name, script in scripts().items() if script.area == "common"]
    with KnowledgeBase(path) as kb:
        kb.ingest_library(*common, *RIVALS, *list(scripts())[::60])
        kb.induce()
    return path


@pytest.fixture(scope="module")
def library(library_file):
    with KnowledgeBase(library_file) as kb:
        yield kb


def test_the_questions_in_the_readme_are_answered_from_the_library(library_file):
    lines = re.findall(r'^kb \w+ "[^\n#]*', (ROOT / "README.md").read_text(), re.MULTILINE)
    assert len(lines) > 3
    for line in lines:
        result = call_kb(*shlex.split(line)[1:], "--db", library_file, "--json")
        assert result.exit_code == 0, line
        assert json.loads(result.stdout).get("model_written", 1) == 1, line


def test_steps_that_name_a_scenario_are_answered_from_it(library):
    answer = library.next(["wait for the bus", "get on"])
    assert (answer.scenario, answer.events[0].label) == (BUS, "pay the fare")


def test_phrases_about_no_stored_scenario_get_no_answer(library):
    for phrase in "declare war on France", "the stock market fell", "mine the asteroid":
        try:
            assert not library.before(phrase).answered
        except NotFoundError as refusal:
            assert refusal.nearest  # noqa: PT017
    assert library.order("declare war on France", "sign a peace treaty").unseen


def test_a_doubtful_answer_from_a_relative_that_lacks_the_words_is_declined(embedded):
    embedded.ingest_library("shearing a sheep", "riding a horse", BUS, CAKE)
    embedded.induce()
    assert embedded.ask("Do I catch the sheep before rolling the fleece?").reply == "yes"
    assert not embedded.ask("Do I shear the alpaca before washing the fleece?").answered


def test_scenarios_are_searched_by_meaning(library, embedded):
    found = library.scenarios("cut my hair at the barber's").scenarios
    assert (len(found), found[0].name) == (10, "getting a hair cut")
    assert [s.score for s in found] == sorted((s.score for s in found), reverse=True)
    assert library.scenarios("Baking a Cake").scenarios[0].score == 1
    with pytest.raises(InputError):
        library.scenarios(" ")
    embedded.ingest_library(BUS, CAKE)  # with no graph yet
    assert embedded.scenarios("make a birthday gateau").scenarios[0].name == CAKE


def test_eval_scores_against_stripped_labels_and_names_training_data(embedded):
    learnt = next(name for name, script in scripts().items() if split_of(script) == "training")
    embedded.ingest_library(BUS, learnt)
    result = embedded.evaluate(measures=["paraphrase"])
    [system] = next(f for f in result.figures if f.name == "b_cubed").systems
    assert all(score.value > 0.5 for score in system.scenarios.values())
    assert system.scenarios[BUS].value < 0.99  # as it would not be with the labels
    [warning] = [each for each in result.warnings if "training data" in each]
    assert (learnt in warning, BUS in warning) == (True, False)
