"""The question of who and what takes part."""

from collections import defaultdict

from kb.api.base import question
from kb.api.locating import Locating
from kb.results.participants import Participant, Participants


class ParticipantQuestions(Locating):
    @question
    def participants(
        self, event: str | None = None, scenario: str | None = None, context: str | None = None
    ) -> Participants:
        """List the people and things that take part in a scenario, or in one of its events."""
        knowledge, origin = self._locate(scenario, context, [] if event is None else [event])
        match, nearest = None, []
        wanted = set(knowledge.graph.number)
        if event is not None:
            reading = knowledge.matcher.read(event)
            match, nearest = knowledge.matcher.match(reading), knowledge.matcher.nearest(reading)
            wanted = {match.id} if match else set()

        involvements = defaultdict(list)
        for row in knowledge.graph.rows("participants"):
            involvements[row["id"]].append(row)
        found = [
            Participant(
                id=id,
                label=rows[0]["label"],
                wordings=rows[0]["wordings"],
                support=support,
                events=[
                    knowledge.events[knowledge.graph.number[row["event"]]].label for row in rows
                ],
            )
            for id, rows in involvements.items()
            if (support := sum(row["support"] for row in rows if row["event"] in wanted))
        ]
        found.sort(key=lambda participant: (-participant.support, participant.label))
        return Participants(**origin, match=match, participants=found, nearest=nearest)
