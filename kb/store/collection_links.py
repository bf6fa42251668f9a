"""The stored links through which people add sequences, and a record of each submission."""

import json
from dataclasses import dataclass

from kb.store.store import Store


@dataclass(frozen=True, kw_only=True)
class StoredLink:
    """A link lets whoever has its token add sequences to some scenarios."""

    id: str
    token_hash: str
    opened: float  # in seconds since 1970
    is_open: bool
    scenarios: list[str]  # their names as people see them. They need not exist yet.
    wanted: int  # sequences for each
    least_steps: int
    most_steps: int
    per_minute: int  # from one visitor

    @property
    def origin(self) -> str:
        """Return the origin of the sequences that come through this link."""
        return f"link:{self.id}"


@dataclass(frozen=True, kw_only=True)
class Submission:
    """A submission outlasts its sequence, so that sending it again can't undo a removal."""

    id: str  # comes from the sender's idempotency key
    link: str
    scenario: str  # as the link names it
    received: float
    code: str  # the completion code, which is also the sequence's key. A skip has none.
    reason: str  # why the scenario was skipped


def links(store: Store) -> list[StoredLink]:
    """Return every link, oldest first."""

    def load() -> list[StoredLink]:
        found = [
            StoredLink(**row | {"scenarios": json.loads(row["scenarios"])})
            for row in store.rows("CollectionLink.nodes")
        ]
        return sorted(found, key=lambda link: link.opened)

    return store.remembered("collection links", load)


def save_link(store: Store, link: StoredLink) -> None:
    """Store a link, in place of any that has its id."""
    row = vars(link) | {"scenarios": json.dumps(link.scenarios, ensure_ascii=False)}
    store.change_each("CollectionLink.merge_nodes", [row])


def submissions(store: Store, link: StoredLink) -> list[Submission]:
    """Return what a link has received, oldest first."""
    return store.remembered(
        ("submissions", link.id),
        lambda: [Submission(**row) for row in store.rows("submissions", link=link.id)],
    )


def add_submission(store: Store, submission: Submission) -> None:
    """Store a new submission."""
    store.change_each("Submission.create_nodes", [vars(submission)])


def delete_submissions(store: Store, gone: list[Submission]) -> None:
    """Delete these submissions, but not their sequences."""
    store.change_each("Submission.delete_nodes", [submission.id for submission in gone])
