"""Small files as real tools save them. Beside each stand its sequences, or why it is refused."""

import json
from pathlib import Path

import pytest

from kb import InputError
from kb.loaders import load

CASES = [
    file
    for file in sorted((Path(__file__).parent / "fixtures" / "inputs").iterdir())
    if not file.name.endswith(".expected.json")
]
CAUSES = {
    "tsv_stray_quotes": "line 2.*swallows",
    "video_skipped_step": "line 4.*-1.*start_time.*--missing",
    "xlsx_uncached_formula": "C3 is a formula with no saved value",
}


@pytest.mark.parametrize("file", CASES, ids=lambda file: file.stem)
def test_a_file_gives_its_sequences_or_its_cause(file):
    expected = json.loads(file.with_suffix(".expected.json").read_text())
    if "refuse" in expected:
        with pytest.raises(InputError, match=CAUSES[file.stem]):
            load([file])
        return
    found = {}
    for sequence in load([file]).sequences:
        found.setdefault(sequence.scenario, []).append(list(sequence.steps))
    assert found == expected
