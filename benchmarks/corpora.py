"""The public corpora, as cases to evaluate on. KB_DATA names their folder."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

from kb.evaluation.cases import Case, cases_of, read_gold
from kb.loaders import load

Links = dict[tuple[str, str], set[tuple[int, int]]]  # steps' indexes, by two sequences' keys

DEVELOPMENT = (
    "baking a cake",
    "borrowing a book from the library",
    "riding on a bus",
    "taking a bath",
)
_MISSPELT_COPIES = ("fyling in an airplane", "washing ones hair")  # they repeat pilot sequences

# The test scenarios of Regneri et al., which Modi and Titov use too.
SMILE_TESTS = (
    "pay_with_credit_card_filtered",
    "eat_in_restaurant_GOOD",
    "iron_filtered",
    "cook_scrambled_eggs_GOOD",
    "take_bus_filtered",
)
OMICS_TESTS = (
    "answer_the_phone",
    "buy_from_vending_machine",
    "iron_clothes",
    "make_coffee",
    "making_omelette",
)


def data_folder() -> Path:
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not (folder := Path(os.environ.get("KB_DATA", default))).is_dir():
        raise SystemExit("The public corpora are absent. Set KB_DATA to their folder.")
    return folder


@cache
def descript() -> dict[str, Case]:
    """All 40 scenarios, without labels."""
    cases = cases_of(load([data_folder() / "descript" / "esds" / "second_esd"]).sequences)
    return {name: case for name, case in cases.items() if name not in _MISSPELT_COPIES}


@cache
def descript_gold() -> dict[str, Case]:
    """The ten gold scenarios: 50 labelled sequences each, then the rest."""
    gold = read_gold([data_folder() / "descript" / "gold_paraphrase_sets"])
    return {name: descript()[name].with_gold(labelled) for name, labelled in gold.items()}


def scenario_files(corpus: str, names: Iterable[str]) -> list[Case]:
    files = [data_folder() / corpus / f"{name}.xml" for name in names]
    return list(cases_of(load(files).sequences).values())


def _json_lines(*path: str) -> list[dict]:
    return list(map(json.loads, data_folder().joinpath(*path).read_bytes().splitlines()))


def procedures() -> list[Case]:
    """Return the four model-written work procedures, with their model-made labels."""
    cases: dict[str, Case] = {}
    for line in _json_lines("procedures", "procedures.jsonl"):
        case = cases.setdefault(line["scenario"], Case(line["scenario"], {}))
        case.sequences[line["id"]] = tuple(line["steps"])
        case.labels[line["id"]] = tuple(line["events"])
    return list(cases.values())


def aligned_recipes() -> list[tuple[Case, Links]]:
    """Return each dish of the ARA corpus, and the linked sentences of each judged pair."""
    return [
        (
            Case(dish["scenario"], {str(n): tuple(s) for n, s in enumerate(dish["sequences"])}),
            {
                (str(pair["first"]), str(pair["second"])): set(map(tuple, pair["steps"]))
                for pair in dish["links"]
            },
        )
        for dish in _json_lines("ara", "aligned.jsonl")
    ]


def captain_cook() -> list[Case]:
    """Each recording's step names in the order first listed, and each recipe's gold graph."""
    folder = data_folder() / "captaincook4d"
    annotations = json.loads((folder / "task_graph_generation_annotations.json").read_bytes())
    recordings: dict[str, dict[str, tuple[str, ...]]] = defaultdict(dict)
    for key, recording in annotations["annotations"].items():
        names = dict.fromkeys(segment["step_name"] for segment in recording["segments"])
        recordings[recording["scenario"]][key] = tuple(names)
    graphs = read_gold([folder / "ground_truth_task_graphs"])
    return [replace(case, sequences=recordings[name]) for name, case in graphs.items()]
