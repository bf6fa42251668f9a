"""This module recognises the work that a crowd platform's export marks as rejected."""

from collections.abc import Iterable

from kb.loaders.columns import plain_header

REJECTED = "Rejected", "REJECTED", "rejected"

_CROWD_IDS = "assignmentid", "workerid", "participantid", "respondentid", "responseid"


def verdict_headers(headers: Iterable[str], is_one_row: bool) -> list[str]:
    """Returns the headers under which the requester's verdict on a worker's sequence stands.

    Elsewhere "Rejected" is how a case or a step ended, as for a loan, and its steps did happen. So
    a bare "Status" counts only where a sequence is one row.
    """
    names = {header: plain_header(header) for header in headers}
    has_workers = any(name.endswith(_CROWD_IDS) for name in names.values())
    return [
        header
        for header, name in names.items()
        if (name == "assignmentstatus" and (has_workers or is_one_row))
        or (name in ("status", "submissionstatus") and has_workers and is_one_row)
    ]
