"""How far the training topics overlap each public test set, judged by names alone.

    python -m training.overlap

A test's scenario counts as covered when some training scenario's name has a cosine of at least
0.7 to its name, under all-MiniLM-L6-v2, which never saw the library. "Taking out the trash" covers
"take out the garbage". KB_DATA names the folder of the corpora.
"""

import json
from collections.abc import Iterable
from xml.etree import ElementTree

from benchmarks import corpora
from benchmarks.figures import markdown_table
from kb.embedding.encoder import plain_encoder
from kb.loaders import load
from kb.loaders.partial_orders import read_orders
from kb.settings import FULL_ENCODER
from training import splits

_SAME_TOPIC = 0.7


def test_topics() -> dict[str, Iterable[str]]:
    """Return the names of each test set's scenarios."""
    folder = corpora.data_folder()

    def in_lines(file: str) -> list[str]:
        return [json.loads(line)["scenario"] for line in (folder / file).read_text().splitlines()]

    def in_stories(file: str) -> list[str]:
        return [story.get("scenario", "") for story in ElementTree.parse(folder / file).getroot()]

    return {
        "DeScript and InScript": corpora.descript(),
        "SMILE": [s.scenario for s in load([folder / "smile"]).sequences],
        "OMICS": [s.scenario for s in load([folder / "omics"]).sequences],
        "MCScript test": in_stories("mcscript/test.xml"),
        "MCScript 2.0": in_stories("mcscript2/dev-part.xml"),
        "proScript dev": [order.scenario for order in read_orders(folder / "proscript/dev.json")],
        "CaptainCook4D": [case.name for case in corpora.captain_cook()],
        "Work procedures": in_lines("procedures/procedures.jsonl"),
        "Real recipes": in_lines("ara/aligned.jsonl"),
    }


def table() -> str:
    """Return a table of how many scenarios each test set has, and how many are covered."""
    embed = plain_encoder(FULL_ENCODER).embed
    trained = embed([script.name for script in splits.training()]).vectors
    rows = []
    for corpus, topics in test_topics().items():
        names = sorted({name.lower().replace("_", " ") for name in topics if name})
        covered = (embed(names).vectors @ trained.T).max(axis=1) >= _SAME_TOPIC
        rows.append([corpus, f"{len(names):,}", f"{covered.sum():,} ({covered.mean():.0%})"])
    return markdown_table(["Test set", "Scenarios", "Covered by a training topic"], rows)


if __name__ == "__main__":
    print(table())
