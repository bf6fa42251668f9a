"""A small system that answers temporal questions about a story.

    kb ingest examples && kb induce
    python examples/story_qa.py

The story says what happened, and the knowledge base fills in what goes without saying.
A language model wrote the story.
"""

import re
from collections.abc import Callable

from kb import Event, KnowledgeBase

STORY = """
My car was in the shop, so on Monday I took the bus to work. I walked to the stop on Elm Street
and waited for the bus in the rain. It was ten minutes late. I found a seat next to the window.
I didn't press the stop button, because someone else was quicker. I got off the bus downtown.
"""
QUESTIONS = [
    "Did I wait for the bus?",
    "Did I pay the fare?",
    "Did I press the stop button?",
    "Did I get on the bus before I sat down?",
    "Did I pay the fare after I got off the bus?",
    "What happened before I found a seat?",
    "What happened after I found a seat?",
    "Did I feed the penguins?",
]
LIKELY = 0.6
UNKNOWN = "I can't tell."


class StoryQA:
    def __init__(self, kb: KnowledgeBase, story: str) -> None:
        self.kb = kb
        reading = kb.read(story)
        self.scenario = reading.scenario
        self.told = {event.id: s.text for s in reading.sentences for event in s.events}
        self.denied = {event.id: s.text for s in reading.sentences for event in s.denied}
        self.implied = {e.id: e.probability for e in reading.implied if e.probability >= LIKELY}

    def answer(self, question: str) -> str:
        forms: dict[str, Callable[..., str]] = {
            r"what happened (before|after) (.+)": self.what_happened,
            r"did (.+) (before|after) (.+)": self.in_order,
            r"did (.+)": self.happened,
        }
        for pattern, method in forms.items():
            if parts := re.fullmatch(pattern, question.lower().rstrip("? ")):
                return method(*parts.groups())
        return UNKNOWN

    def happened(self, clause: str) -> str:
        if (event := self.event(clause)) is None:
            return UNKNOWN
        if event.id in self.told:
            return f"Yes: “{self.told[event.id]}”"
        if event.id in self.denied:
            return f"No: “{self.denied[event.id]}”"
        if event.id in self.implied:
            return f"Probably ({self.implied[event.id]:.0%}), though the story doesn't say."
        return UNKNOWN

    def in_order(self, first: str, side: str, second: str) -> str:
        a, b = self.event(first), self.event(second)
        if a is None or b is None or not (self.took_place(a) and self.took_place(b)):
            return UNKNOWN
        relation = self.kb.order(a.id, b.id, self.scenario).relation
        if relation not in ("before", "after"):
            return UNKNOWN
        verdict = "yes" if relation == side else "no"
        return f"Probably {verdict}: “{a.label}” usually comes {relation} “{b.label}”."

    def what_happened(self, side: str, clause: str) -> str:
        if (event := self.event(clause)) is None or not self.took_place(event):
            return UNKNOWN
        neighbours = self.kb.before if side == "before" else self.kb.after
        found = filter(self.took_place, neighbours(event.id, self.scenario).events)
        return "; ".join(e.label + " (implied)" * (e.id not in self.told) for e in found) or UNKNOWN

    def took_place(self, event: Event) -> bool:
        return event.id in self.told or event.id in self.implied

    def event(self, clause: str) -> Event | None:
        """`read` takes a clause in any tense, so it also serves to understand the question."""
        [sentence] = self.kb.read(sentences=[clause], scenario=self.scenario).sentences
        return next((event for event in sentence.events if event.score >= LIKELY), None)


def main() -> None:
    with KnowledgeBase() as kb:
        qa = StoryQA(kb, STORY)
        print(f"{STORY.strip()}\n\nScenario: {qa.scenario}\n")
        for question in QUESTIONS:
            print(f"{question}\n    {qa.answer(question)}")


if __name__ == "__main__":
    main()
