"""The links from events to the scenarios that tell them in detail, and keeping them up to date.

Links are a function of labels, names and corrections, whatever the order in which those came. Each
scenario records what its links were made from, so that only what has changed is looked at again.
"""

import re
from collections import Counter

from kb.embedding.files import encoder_version
from kb.graph import Scenario
from kb.induction.corrections import Correction, part_name
from kb.matching.expansions import Names, activity, link_weights, links_of
from kb.results.contents import Expansion
from kb.sequences import content_id
from kb.settings import DEFAULT_ENCODER
from kb.store import corrections, graphs, scenarios
from kb.store.driver import Row
from kb.store.store import Store

Labels = dict[str, str]  # of a scenario's events, by their ids
Ruling = tuple[str, str, str]  # an event's id, "link" or "unlink", and a scenario's id or nothing


def best(store: Store, scenario_id: str) -> dict[str, Expansion]:
    """Return the surest link of each of a scenario's events that has any, by the event's id."""
    rows = store.rows("expansions", scenario=scenario_id)
    found: dict[str, Expansion] = {}
    for row in sorted(rows, key=lambda row: (-(row["confidence"] or 0), row["name"])):
        link = Expansion(scenario=row["name"], confidence=row["confidence"] or 0.0)
        found.setdefault(row["event"], link)
    return found


def unexpanded_events(store: Store) -> list[Row]:
    """Return the scenario's id, the id and the label of each event that has no link."""
    expanded = {row["id"] for row in store.rows("expanded_events")}
    return [row for row in _events_with(store, [""]) if row["id"] not in expanded]


def are_outdated(store: Store) -> bool:
    """Say whether `update` has anything to look at."""
    return bool(store.rows("unlinked_scenarios", version=_version()))


def update(store: Store) -> None:
    """Bring all links up to date, within the open write."""
    version = _version()
    if not (unlinked := store.rows("unlinked_scenarios", version=version)):
        return
    sources = _sources(store, [row["id"] for row in unlinked])
    renamed, outdated, marks = list[str](), set[str](), []
    for row in unlinked:
        labels, rulings = sources[row["id"]]
        as_target = content_id(version, row["name"], row["former_names"])
        made_from = as_target + content_id(sorted(labels.items()), rulings)
        if not (row["links_from"] or "").startswith(as_target):
            renamed.append(row["id"])
        if row["links_from"] != made_from:
            outdated.add(row["id"])
        marks.append({"id": row["id"], "checked": row["checked"], "made_from": made_from})
    if outdated:
        known = {id: each for id, each in scenarios.by_id(store).items() if each.settings}
        if renamed and len(outdated) < len(known):
            outdated |= _concerned_with(store, [known[id] for id in renamed], known)
        sources |= _sources(store, sorted(outdated - sources.keys()))
        linker = _Linker(known)
        _replace(store, {id: linker.links(known[id], *sources[id]) for id in sorted(outdated)})
    store.change_each("mark_linked", marks)


class _Linker:
    """A linker gives the links of any of these scenarios to the others."""

    def __init__(self, known: dict[str, Scenario]) -> None:
        self._ids = {scenario.name: id for id, scenario in known.items()}
        self._names = Names(self._ids)
        # A scenario that was merged into another lives on there.
        self._now = {old: id for id, each in known.items() for old in each.former_names}
        self._now |= {id: id for id in known}

    def links(self, scenario: Scenario, labels: Labels, rulings: list[Ruling]) -> list[Row]:
        found = links_of(scenario.name, list(labels.values()), self._names)
        targets = {
            event: {self._ids[name]: confidence for name, confidence in links.items()}
            for event, links in zip(labels, found, strict=True)
        }
        for event, kind, named in rulings:
            target = self._now.get(named)
            if kind == "link" or not named:
                targets[event] = {target: 1.0} if target and target != scenario.id else {}
            elif target:
                targets[event].pop(target, None)
        return [
            {"event": event, "target": target, "confidence": confidence}
            for event, links in targets.items()
            for target, confidence in links.items()
        ]


def _version() -> str:
    return content_id(link_weights(), encoder_version(DEFAULT_ENCODER))


def _sources(store: Store, scenario_ids: list[str]) -> dict[str, tuple[Labels, list[Ruling]]]:
    """Return all that the links of each of these scenarios are made from, but for names."""
    if not scenario_ids:
        return {}
    labels: dict[str, Labels] = {id: {} for id in scenario_ids}
    for row in store.rows("labels_of_scenarios", scenarios=scenario_ids):
        labels[row["scenario"]][row["id"]] = row["label"] or row["id"]
    corrected = {row["id"] for row in store.rows("link_corrections")}
    return {id: (labels[id], _rulings(store, id) if id in corrected else []) for id in labels}


def _rulings(store: Store, scenario_id: str) -> list[Ruling]:
    """Return what a scenario's corrections say of its events' links."""
    stored = corrections.by_number(store, scenario_id).values()
    about_links = [each for each in stored if each.kind in ("link", "unlink")]
    event_of = {part_name(m.step, m.part): m.event for m in graphs.memberships(store, scenario_id)}

    def meant(correction: Correction) -> list[tuple[str, int]]:
        return Counter(filter(None, map(event_of.get, correction.first))).most_common(1)

    return [(event, c.kind, c.target) for c in about_links for event, _ in meant(c)]


def _concerned_with(store: Store, named: list[Scenario], known: dict[str, Scenario]) -> set[str]:
    """Return the ids of the scenarios whose links these new names may change."""
    names = Names(scenario.name for scenario in named)
    verbs = sorted({activity(scenario.name).verb for scenario in named} - {""})
    ids = {
        row["scenario"]
        for row in (_events_with(store, verbs) if verbs else ())
        if row["scenario"] in known and names.candidates(row["label"], known[row["scenario"]].name)
    }
    ids.update(row["id"] for row in store.rows("expanding_to", rows=[each.id for each in named]))
    ids.update(row["id"] for row in store.rows("link_corrections"))
    return ids & known.keys()


def _events_with(store: Store, stems: list[str]) -> list[Row]:
    pattern = f"(?s).*(?:{'|'.join(map(re.escape, stems))}).*"
    return store.rows("events_labelled_like", pattern=pattern)


def _replace(store: Store, links: dict[str, list[Row]]) -> None:
    """Store these links of each scenario, unless it has just those."""

    def as_set(rows: list[Row]) -> set[tuple[str, str, float]]:
        return {(row["event"], row["target"], row["confidence"]) for row in rows}

    stored: dict[str, list[Row]] = {id: [] for id in links}
    for row in store.rows("expansions_of_scenarios", scenarios=list(links)):
        stored[row["scenario"]].append(row)
    differing = [id for id, rows in links.items() if as_set(rows) != as_set(stored[id])]
    store.change_each("delete_expansions", [id for id in differing if stored[id]])
    store.change_each("create_expansions", [row for id in differing for row in links[id]])
