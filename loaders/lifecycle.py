"""Event logs may record one activity several times: scheduled, started, completed."""


def once_each(events: list[tuple[str, str]]) -> list[str]:
    """From (activity, transition): completions, and the first record of what never completes.

    >>> once_each([("pay", "start"), ("sit", "start"), ("pay", "complete")])
    ['sit', 'pay']
    """
    complete = [transition.lower() in ("", "complete") for _, transition in events]
    covered = {activity for (activity, _), done in zip(events, complete, strict=True) if done}
    steps = []
    for (activity, _), done in zip(events, complete, strict=True):
        if done or activity not in covered:
            steps.append(activity)
            covered.add(activity)
    return steps
