"""The encoder's quality on the held-out scripts, against the number of scripts that it learnt from.

    python -m training.curve

Each size is trained without the teacher, which would have to be tuned for each. The table is also
written into docs/encoder.md.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import normalize

from benchmarks.figures import markdown_table, write_section
from training import splits
from training.lessons import Lesson
from training.model import STUDENT, embedded, train
from training.network import Network, OrderHead, Teacher

_PAGE = Path(__file__).parent.parent / "docs" / "encoder.md"
_SHARES = 1 / 8, 1 / 4, 1 / 2, 1
_RECIPE = replace(STUDENT, epochs=2, anchor=1)


@torch.no_grad()
def quality(network: Network, head: OrderHead, lessons: list[Lesson]) -> tuple[float, float]:
    """Return how often a text's nearest neighbour shares an event, and an order is right."""
    rows, groups = [], embedded(network, [lesson.texts for lesson in lessons])
    for lesson, views in zip(lessons, (views.float() for views in groups), strict=True):
        actions = normalize(views[:, 0] - 0.7 * views[:, 0].mean(0))
        nearest = (actions @ actions.T).fill_diagonal_(-1).argmax(1, keepdim=True)
        is_right = (lesson.paraphrases.gather(1, nearest) > 0)[lesson.paraphrases.any(1)]
        in_order = (head(views, views[0, 2]).sign() + 1) / 2
        rows.append([is_right.float().mean(), (lesson.order * in_order).sum()])
    return tuple(np.mean(rows, axis=0))


def main() -> None:
    shuffled = sorted(splits.training(), key=splits.name_hash)
    lessons, held_out = (list(map(Lesson.of, part)) for part in (shuffled, splits.held_out()))
    untuned = embedded(Teacher(), [lesson.texts for lesson in lessons])
    rows = [["0", f"{quality(Network.start(), OrderHead(), held_out)[0]:.3f}", "–"]]
    for size in (round(share * len(lessons)) for share in _SHARES):
        head = train(network := Network.start(), _RECIPE, lessons[:size], untuned[:size])
        rows.append([str(size), *(f"{value:.3f}" for value in quality(network, head, held_out))])
    header = ["Training scripts", "Nearest text shares an event", "Order accuracy"]
    print(table := markdown_table(header, rows))
    write_section("curve", table, _PAGE)


if __name__ == "__main__":
    main()
