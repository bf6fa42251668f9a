"""The stories of InScript and MCScript, under DeScript's scenario names."""

import re
from dataclasses import dataclass
from pathlib import Path

from defusedxml.ElementTree import parse

from benchmarks.corpora import data_folder

_INSCRIPT_FOLDERS = {
    "baking a cake": "cake",
    "borrowing a book from the library": "library",
    "flying in an airplane": "flight",
    "getting a hair cut": "haircut",
    "going grocery shopping": "grocery",
    "going on a train": "train",
    "planting a tree": "tree",
    "repairing a flat bicycle tire": "bicycle",
    "riding on a bus": "bus",
    "taking a bath": "bath",
}
_MCSCRIPT_NAMES = {
    "flying in a plane": "flying in an airplane",
    "getting a haircut": "getting a hair cut",
    "paying for gas": "fueling a car",
    "repairing a bicycle": "repairing a flat bicycle tire",
    "washing clothes": "doing laundry",
    "washing one\N{RIGHT SINGLE QUOTATION MARK}s hair": "washing one's hair",
}


@dataclass(frozen=True)
class LabelledSentence:
    text: str
    events: set[str]  # the `label_key` of each script event, "other" included


def label_key(label: str) -> str:
    """Without case and punctuation. Labels that the corpora word differently stay different."""
    return re.sub("[^a-z]", "", label.lower())


def inscript(scenario: str) -> list[list[LabelledSentence]]:
    folder = data_folder() / "inscript" / "corpus" / _INSCRIPT_FOLDERS[scenario]
    return [_labelled_story(file) for file in sorted(folder.glob("*.xml"))]


def mcscript() -> list[tuple[str, str]]:
    """The scenario and the text of each test story."""
    instances = parse(data_folder() / "mcscript" / "test.xml").iter("instance")
    named = ((story.attrib["scenario"], story.findtext("text", "")) for story in instances)
    return [(_MCSCRIPT_NAMES.get(name, name), text) for name, text in named]


def _labelled_story(file: Path) -> list[LabelledSentence]:
    root = parse(file)
    sentences = {
        sentence.attrib["id"]: LabelledSentence(
            " ".join(token.attrib["content"] for token in sentence.iter("token")), set()
        )
        for sentence in root.iter("sentence")
    }
    for label in root.iter("label"):
        kind, _, event = label.attrib["name"].partition("_")
        if kind == "ScrEv":
            sentences[label.attrib["from"].partition("-")[0]].events.add(label_key(event))
    return list(sentences.values())
