"""Event ids that outlast re-induction."""

from collections import Counter

from kb.sequences import content_id


def event_ids(
    scenario_id: str, events: list[list[str]], previous: dict[str, list[str]]
) -> list[str]:
    """An event inherits the id of the one whose steps it mostly keeps. Others get a hash."""
    present = {step for steps in events for step in steps}
    earlier: dict[str, list[str]] = {}
    for old_id, steps in previous.items():
        for step in steps:
            earlier.setdefault(step, []).append(old_id)
    sizes = {old_id: len(present.intersection(steps)) for old_id, steps in previous.items()}
    claims = [
        (-kept, len(steps), old_id, event)
        for event, steps in enumerate(events)
        for old_id, kept in Counter(old for step in steps for old in earlier.get(step, ())).items()
        if 2 * kept >= sizes[old_id]
    ]
    ids: dict[int, str] = {}
    taken = set()
    for _, _, old_id, event in sorted(claims):
        if event not in ids and old_id not in taken:
            ids[event] = old_id
            taken.add(old_id)
    taken |= set(previous)
    for event, steps in enumerate(events):
        if event not in ids:
            new_id = content_id(scenario_id, sorted(steps))
            while new_id in taken:
                new_id = content_id(new_id)
            ids[event] = new_id
            taken.add(new_id)
    return [ids[event] for event in range(len(events))]
