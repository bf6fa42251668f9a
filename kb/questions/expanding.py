"""Following events into the scenarios that tell them in detail, and finding those that lack one."""

from collections import Counter, defaultdict, deque
from dataclasses import replace

from kb.errors import InputError
from kb.graph import ScriptGraph
from kb.matching.expansions import Activity, activity
from kb.questions import courses
from kb.questions.courses import ExpandedEvent, Typical
from kb.results.reviews import WantedScenario, WantedScenarios
from kb.store import expansions, graphs, scenarios
from kb.store.store import Store

_DEEPEST = 3


def typical(graph: ScriptGraph, store: Store, expand: bool) -> Typical:
    """Return how a scenario usually goes, and with `expand` how its events go, and so on down.

    No scenario is told twice, so links that form a circle end.
    """
    course, expanded = courses.typical(graph), []
    told = {graph.scenario.name}
    waiting = deque([(graph, course.events, 1)] if expand else [])
    while waiting:
        outer, events, depth = waiting.popleft()
        found = expansions.best(store, outer.scenario.id)
        for event in events:
            if (link := found.get(event.id)) and link.scenario not in told:
                told.add(link.scenario)
                inner = graphs.named(store, link.scenario)
                steps = courses.typical(inner).events
                expanded.append(
                    ExpandedEvent(
                        **vars(link),
                        event=event.id,
                        events=steps,
                        model_written=inner.scenario.model_written,
                    )
                )
                if depth < _DEEPEST:
                    waiting.append((inner, steps, depth + 1))
    return replace(course, expansions=expanded)


def wanted_scenarios(store: Store, count: int) -> WantedScenarios:
    """Return the events that the most scenarios have, and that no scenario tells in detail."""
    if count < 1:
        raise InputError("The count must be at least 1.")
    known = scenarios.by_id(store)
    told = {activity(scenario.name).core for scenario in known.values()}
    labels, names = defaultdict[Activity, Counter[str]](Counter), defaultdict(set)
    for row in expansions.unexpanded_events(store):
        parts = activity(row["label"])
        # "Take it out" is another activity wherever it stands.
        if parts.thing and parts.core not in told and row["scenario"] in known:
            labels[parts][row["label"]] += 1
            names[parts].add(known[row["scenario"]].name)
    wanted = [
        WantedScenario(label=max(sorted(uses), key=uses.__getitem__), scenarios=sorted(names[key]))
        for key, uses in labels.items()
        if len(names[key]) > 1
    ]
    wanted.sort(key=lambda each: (-len(each.scenarios), each.label))
    return WantedScenarios(events=wanted[:count])
