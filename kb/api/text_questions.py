"""Questions about running text."""

from kb.api.base import question
from kb.api.locating import Locating
from kb.errors import InputError
from kb.reasoning.story_reader import read_story
from kb.results.text import Detection, StoryReading
from kb.store import scenarios
from kb.text.story import Story


class TextQuestions(Locating):
    @question
    def detect(
        self, text: str, scenario: str | None = None, context: str | None = None
    ) -> Detection:
        """Say which scenario a text is about, or that it is about none.

        With `scenario` or `context`, only that one scenario is considered.
        """
        story = Story.from_text(text)
        if scenario is None and context is None:
            return self._detect(story)
        return self._detect(story, only=self._locate(scenario, context, [])[0].graph.scenario)

    @question
    def read(
        self,
        text: str | None = None,
        sentences: list[str] | None = None,
        scenario: str | None = None,
        context: str | None = None,
    ) -> StoryReading:
        """Map each sentence of a story to the events that it tells, and list those it implies.

        Give `text`, or `sentences` to have them answered one to one.
        """
        if text is not None and sentences is None:
            story = Story.from_text(text)
        elif sentences is not None and text is None:
            story = Story.from_sentences(sentences)
        else:
            raise InputError("Give either `text` or `sentences`.")
        if scenario is not None:
            found, rivals = scenarios.named(self._store, scenario), list[str]()
        else:
            about = story if context is None else Story.from_text(context, "The context")
            found, rivals = self._scenario_of(about)
        told, implied = read_story(self._knowledge(found), story)
        return StoryReading(
            scenario=found.name,
            stale=found.stale,
            rival_scenarios=rivals,
            sentences=told,
            implied=implied,
        )
