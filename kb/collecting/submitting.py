"""All that the holder of a link's token can do: see its scenarios, write steps, or skip.

The task follows Regneri et al. (section 4): a typical sequence in temporal order, in short steps,
or else a reason for skipping. Nothing here gives back what anyone else wrote.
"""

import random
import re
import secrets
import time
from hashlib import sha256

from kb.collecting.bounds import MAX_WRITTEN_CHARACTERS
from kb.collecting.pacing import Pace
from kb.english.wording import WORD, check_text, wording
from kb.errors import ClosedLinkError, InputError, UnknownLinkError
from kb.graph import Scenario
from kb.jobs.ingesting import add_sequences
from kb.results.collections import Assignment, Receipt
from kb.sequences import Sequence, name_key
from kb.store import collection_links, scenarios
from kb.store.collection_links import StoredLink, Submission
from kb.store.store import Store

# A full scenario is no longer handed out, but those who are writing must be able to finish.
_ROOM_FOR_LATECOMERS = 2
_CODE_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"  # none that look alike
_CODE_LENGTH = 12
_KEY = re.compile(r"[\w-]{8,100}", re.ASCII)
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def token_hash(token: str) -> str:
    """Return what is stored of a token. It is long and random, so a quick hash is enough."""
    return sha256(token.encode(errors="replace")).hexdigest()


def stored_scenario(store: Store, name: str) -> Scenario | None:
    """Return the scenario that a link's name stands for, even if it has been renamed since."""
    if found := scenarios.by_name(store).get(name_key(name)):
        return found
    former = scenarios.name_id(name)
    return next((s for s in scenarios.by_id(store).values() if former in s.former_names), None)


def _sequence_counts(store: Store, link: StoredLink) -> dict[str, int]:
    """Return how many of the link's sequences each of its scenarios holds."""
    counts = scenarios.origin_counts(store)
    found = {name: stored_scenario(store, name) for name in link.scenarios}
    return {name: counts.get(s.id, {}).get(link.origin, 0) if s else 0 for name, s in found.items()}


def assignment(store: Store, token: str) -> Assignment:
    """Return what the holder of a token is asked to write."""

    def work() -> Assignment:
        link = _link_with(store, token)
        _check_open(link)
        needs = {name: link.wanted - has for name, has in _sequence_counts(store, link).items()}
        # A draw by need, so that people who arrive together are spread over the scenarios.
        draws = {name: random.expovariate(need) for name, need in needs.items() if need > 0}
        return Assignment(
            scenarios=sorted(draws, key=draws.__getitem__),
            least_steps=link.least_steps,
            most_steps=link.most_steps,
            most_characters=MAX_WRITTEN_CHARACTERS,
        )

    return store.read(work)


def submit(
    store: Store,
    pace: Pace,
    token: str,
    key: str,
    scenario: str,
    steps: list[str],
    reason: str | None,
    visitor: str,
) -> Receipt:
    """Store someone's steps, or their `reason` for skipping, once for each `key`."""

    def work(may_write: bool) -> Receipt | None:
        link = _link_with(store, token)
        if not _KEY.fullmatch(key):
            raise InputError("The key must be 8 to 100 letters, digits or hyphens.")
        # A skip whose reply was lost must not swallow the steps that its sender then writes.
        steps_id, earlier = (
            token_hash(f"{link.id} {key}"),
            collection_links.submissions(store, link),
        )
        id = steps_id if reason is None else token_hash(f"{link.id} {key} skip")
        for same in (each for each in reversed(earlier) if each.id in (id, steps_id)):
            return Receipt(code=same.code or None, is_new=False)
        _check_open(link)
        if scenario not in link.scenarios:
            raise InputError("This link does not ask about that activity.")
        if reason is not None and steps:
            raise InputError("Send steps or a reason for skipping, not both.")
        written = _checked_steps(steps, link) if reason is None else ()
        why = "" if reason is None else _checked_line(reason, "The reason")
        _check_room(store, link, scenario, earlier, is_skip=not written)
        pace.check(link, visitor, earlier)
        if not may_write:
            return None
        code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH * bool(written)))
        if written:
            name = found.name if (found := stored_scenario(store, scenario)) else scenario
            add_sequences(store, [Sequence(name, code, written, origin=link.origin)])
        record = Submission(
            id=id, link=link.id, scenario=scenario, received=time.time(), code=code, reason=why
        )
        collection_links.add_submission(store, record)
        return Receipt(code=code or None, is_new=True)

    # A write holds up every question, so whatever is refused is refused in a read.
    receipt = store.read(lambda: work(may_write=False)) or store.write(lambda: work(may_write=True))
    assert receipt is not None
    if receipt.is_new:
        pace.record(token_hash(token), visitor)
    return receipt


def _link_with(store: Store, token: str) -> StoredLink:
    hashed = token_hash(token)
    for link in collection_links.links(store):
        if link.token_hash == hashed:
            return link
    raise UnknownLinkError("This link is not valid. Check that you copied all of it.")


def _check_open(link: StoredLink) -> None:
    if not link.is_open:
        raise ClosedLinkError("This link is closed, and takes no more answers.")


def _checked_steps(steps: list[str], link: StoredLink) -> tuple[str, ...]:
    filled = [(slot, step) for slot, step in enumerate(steps, 1) if step.strip()]
    if len(filled) > link.most_steps:
        raise InputError(f"Please write at most {link.most_steps} steps.")
    written = tuple(_checked_line(step, f"Step {slot}") for slot, step in filled)
    if len(set(map(wording, written))) < link.least_steps:
        raise InputError(f"Please write at least {link.least_steps} different steps.")
    return written


def _checked_line(text: str, what: str) -> str:
    line = " ".join(text.split())
    check_text(line, what, MAX_WRITTEN_CHARACTERS)
    if _CONTROL.search(line):
        raise InputError(f"{what} has a control character.")
    if not WORD.search(line):
        raise InputError(f"{what} has no words.")
    return line


def _check_room(
    store: Store, link: StoredLink, scenario: str, earlier: list[Submission], is_skip: bool
) -> None:
    if is_skip:
        held = sum(each.scenario == scenario and not each.code for each in earlier)
    else:
        held = _sequence_counts(store, link)[scenario]
    if held >= _ROOM_FOR_LATECOMERS * link.wanted:
        raise ClosedLinkError("This activity has all the answers that it needs.")
