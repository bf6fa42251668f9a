"""The library's files are well-formed, and the tests' topics stay out of training."""

import re

import pytest

from kb.library import SCRIPTS_FOLDER, LabelledStep, read_scripts, scripts
from training import splits

FILES = sorted(SCRIPTS_FOLDER.glob("*.txt"))


def test_a_script_is_read_with_its_labels(tmp_path):
    file = tmp_path / "post-office-1.txt"
    file.write_text(
        "# posting a parcel\n"
        "events> go=Go there | cash=Pay in cash | card=Pay by card\n"
        "either> cash card\n"
        "go+card: walk over and tap | -: note: buy stamps\n"
        "story> -: It rained. | cash: I paid.\n"
    )
    (script,) = read_scripts(file)
    assert (script.name, script.area) == ("posting a parcel", "post-office")
    assert script.events == {"go": "Go there", "cash": "Pay in cash", "card": "Pay by card"}
    assert script.alternatives == (("cash", "card"),)
    assert script.sequences == (
        (LabelledStep("walk over and tap", ("go", "card")), LabelledStep("note: buy stamps", ())),
    )
    assert script.story == (LabelledStep("It rained.", ()), LabelledStep("I paid.", ("cash",)))


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_every_file_is_well_formed(file):
    found = read_scripts(file)
    assert found
    for script in found:
        steps = [step for steps in (*script.sequences, script.story) for step in steps]
        assert len(set(script.sequences)) >= 8, script.name
        assert script.story, script.name
        assert all(step.text.strip() for step in steps), script.name
        assert all(re.fullmatch("[a-z0-9]+", key) for key in script.events), script.name
        assert {key for step in steps for key in step.events} == set(script.events), script.name
        assert all(set(keys) <= set(script.events) for keys in script.alternatives), script.name


def test_no_name_is_used_twice():
    names = [script.name for file in FILES for script in read_scripts(file)]
    assert sorted(names) == list(scripts())


def test_the_splits_divide_the_library():
    reserved, held_out, training = (
        [script.name for script in split()]
        for split in (splits.reserved, splits.held_out, splits.training)
    )
    assert sorted(reserved + held_out + training) == list(scripts())
    assert {"riding on a bus", "eating at a restaurant"} <= set(reserved)
    assert 0.07 < len(held_out) / len(held_out + training) < 0.13
