"""What the owner does with links: open one, watch it, verify its codes, and close it."""

import secrets
import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import urlsplit

from kb.collecting.bounds import MAX_STEPS, checked_names
from kb.collecting.settling import SETTLED_BELOW, recent_change
from kb.collecting.submitting import stored_scenario, token_hash
from kb.english.wording import wording
from kb.errors import InputError, NotFoundError
from kb.induction.task import Task
from kb.jobs import ingesting
from kb.jobs.inducing import with_encoder_for_its_language
from kb.results.collections import (
    ClosedLink,
    CodeStatus,
    CollectionLinks,
    LinkProgress,
    OpenedLink,
    ScenarioProgress,
    VerifiedCode,
    VerifiedCodes,
)
from kb.settings import Settings
from kb.store import collection_links, graphs, scenarios, sequences
from kb.store.collection_links import StoredLink
from kb.store.driver import Row
from kb.store.store import Store


def open_link(
    store: Store,
    names: Iterable[str],
    url: str,
    count: int,
    least_steps: int,
    most_steps: int,
    per_minute: int,
) -> OpenedLink:
    """Store a new link, and return its address with the token."""
    wanted = checked_names(names, count)
    if not 2 <= least_steps <= most_steps <= MAX_STEPS:
        raise InputError(
            f"The least and the most steps must be in that order, and from 2 to {MAX_STEPS}."
        )
    if not 1 <= per_minute <= 10_000:
        raise InputError("The submissions per minute must be from 1 to 10,000.")
    _check_service_address(url)
    token = secrets.token_hex(16)
    link = StoredLink(
        id=secrets.token_hex(4),
        token_hash=token_hash(token),
        opened=time.time(),
        is_open=True,
        scenarios=wanted,
        wanted=count,
        least_steps=least_steps,
        most_steps=most_steps,
        per_minute=per_minute,
    )

    def work() -> OpenedLink:
        collection_links.save_link(store, link)
        return OpenedLink(
            id=link.id,
            # Browsers send what follows the # to no server, so it is in no log and no Referer.
            url=f"{url.rstrip('/')}/collect/#{token}",
            token=token,
            scenarios=wanted,
            new_scenarios=[name for name in wanted if not stored_scenario(store, name)],
        )

    return store.write(work, create=True)


def _check_service_address(url: str) -> None:
    refusal = InputError("Give the address that people reach `kb serve` at, as https://HOST.")
    try:
        parts = urlsplit(url)
    except ValueError:
        raise refusal from None
    is_plain = url.isprintable() and not set(url) & set("?#@ ")
    if parts.scheme not in ("http", "https") or not parts.hostname or not is_plain:
        raise refusal


def progress(store: Store, id: str | None) -> CollectionLinks:
    """Return the progress of one link, or of all. Only open links, or the one, are measured."""
    links = store.read(lambda: collection_links.links(store) if id is None else [_named(store, id)])
    return CollectionLinks(
        links=[
            LinkProgress(
                id=link.id,
                opened=_moment(link.opened),
                is_open=link.is_open,
                scenarios=[
                    _scenario_progress(store, link, name, measures=link.is_open or id is not None)
                    for name in link.scenarios
                ],
            )
            for link in links
        ]
    )


def _scenario_progress(
    store: Store, link: StoredLink, name: str, measures: bool
) -> ScenarioProgress:
    def read() -> tuple[list[str], list[str], Task | None]:
        received = [s for s in collection_links.submissions(store, link) if s.scenario == name]
        stored, scenario = _sequences_by_code(store, link, name), stored_scenario(store, name)
        task = None
        if scenario and stored and measures:
            task, _ = graphs.task(store, scenario, scenario.settings or Settings())
        arrival = {each.code: each.received for each in received}
        ids = [stored[code]["id"] for code in sorted(stored, key=lambda c: arrival.get(c, 0))]
        return ids, [each.reason for each in received if not each.code], task

    ids, skips, task = store.read(read)  # and no longer, since a read holds up submissions
    share = recent_change(with_encoder_for_its_language(task), ids) if task else None
    return ScenarioProgress(
        scenario=name,
        sequences=len(ids),
        wanted=link.wanted,
        skips=skips,
        recent_change=share if share is None else round(share, 4),
        settled=share is not None and share < SETTLED_BELOW,
    )


def close_link(store: Store, id: str, remove: bool) -> ClosedLink:
    """Close a link, and with `remove` take out the sequences and skips that came through it."""

    def work() -> ClosedLink:
        link = _named(store, id)
        collection_links.save_link(store, replace(link, is_open=False))
        held = sum(each.get(link.origin, 0) for each in scenarios.origin_counts(store).values())
        if not remove:
            return ClosedLink(id=link.id, sequences=held, removed=0)
        if held:
            ingesting.remove(store, None, origin=link.origin)
        skips = [each for each in collection_links.submissions(store, link) if not each.code]
        collection_links.delete_submissions(store, skips)
        return ClosedLink(id=link.id, sequences=0, removed=held)

    return store.write(work)


def verify(store: Store, id: str, codes: Iterable[str]) -> VerifiedCodes:
    """Say for each completion code whether this link gave it out, and for which steps."""
    link = _named(store, id)
    rows = {c: r for n in link.scenarios for c, r in _sequences_by_code(store, link, n).items()}
    steps = {
        id: texts
        for scenario in {row["scenario"] for row in rows.values()}
        for id, texts in sequences.steps_by_sequence(store, scenario).items()
    }
    known, seen = {}, set()
    for each in (each for each in collection_links.submissions(store, link) if each.code):
        row = rows.get(each.code)
        written = steps.get(row["id"], ()) if row else ()
        content = tuple(map(wording, written))
        status: CodeStatus = "removed"
        if row:
            status = "copied" if content in seen else "flagged" if row["flag"] else "stored"
        seen.add(content)
        known[each.code] = VerifiedCode(
            code=each.code,
            status=status,
            scenario=each.scenario,
            received=_moment(each.received),
            steps=list(written),
        )
    verified = []
    for code in (given.strip().upper() for given in codes):
        unknown = VerifiedCode(code=code, status="unknown", scenario=None, received=None, steps=[])
        verified.append(known.get(code, unknown))
        if code in known:
            known[code] = replace(known[code], status="repeated")
    return VerifiedCodes(codes=verified)


def _sequences_by_code(store: Store, link: StoredLink, name: str) -> dict[str, Row]:
    if not (scenario := stored_scenario(store, name)):
        return {}
    rows = sequences.in_file_order(store, scenario.id)
    return {r["key"]: r | {"scenario": scenario.id} for r in rows if r["origin"] == link.origin}


def _named(store: Store, id: str) -> StoredLink:
    for link in collection_links.links(store):
        if id in (link.id, link.origin):
            return link
    # What was given is not repeated, since it may be the token.
    raise NotFoundError("There is no link with that id. `kb link list` shows the ids.")


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")
