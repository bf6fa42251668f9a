"""Progressive multiple sequence alignment (section 5.1).

An alignment is a matrix as in the paper's figure 2: a column for each sequence, a row for
each event, and in each cell a wording's number or GAP.
"""

import numpy as np

from kb.arrays import Floats, Ints

GAP = -1


def alignment_cost(alignment: Ints, costs: Floats, gap_cost: float) -> float:
    """c(A): the gap cost for each gap, plus the cost of every two steps that share a row.

    Progressive alignment finds its minimum for two sequences, and is a heuristic for more.
    """
    rows = (row[row != GAP] for row in alignment)
    substitutions = sum(np.triu(costs[np.ix_(row, row)], 1).sum() for row in rows)
    return float(gap_cost * (alignment == GAP).sum() + substitutions)


def low_cost_alignment(sequences: list[Ints], costs: Floats, gap_cost: float) -> Ints:
    """Align the most typical sequences first, since early mistakes are never undone."""
    order = np.argsort(_distance_to_others(sequences, costs), kind="stable")
    alignment = progressive_alignment([sequences[number] for number in order], costs, gap_cost)
    return alignment[:, np.argsort(order)]


def progressive_alignment(sequences: list[Ints], costs: Floats, gap_cost: float) -> Ints:
    """Add the sequences one by one, treating the alignment so far as a sequence of rows.

    Putting a step in a row costs the mean of its costs with the row's steps.
    """
    alignment = sequences[0][:, None]
    for sequence in sequences[1:]:
        row_costs = [costs[np.ix_(row[row != GAP], sequence)].mean(axis=0) for row in alignment]
        means = np.reshape(row_costs, (len(alignment), len(sequence)))
        # A match spares two gaps, one on each side.
        rows, steps = np.array(needleman_wunsch(2 * gap_cost - means), dtype=int).reshape(-1, 2).T
        alignment = np.hstack([_or_gaps(alignment, rows), _or_gaps(sequence[:, None], steps)])
    return alignment


def needleman_wunsch(savings: Floats) -> list[tuple[int, int]]:
    """The order-keeping pairing of rows with columns that saves most. GAP pairs with the rest."""
    i, j = savings.shape
    best = np.zeros((i + 1, j + 1))
    for row, saving in enumerate(savings):
        best[row + 1, 1:] = np.maximum.accumulate(
            np.maximum(best[row, 1:], best[row, :-1] + saving)
        )
    pairs = []
    while i or j:
        if j and best[i, j] == best[i, j - 1]:
            j -= 1
            pairs.append((GAP, j))
        elif best[i, j] == best[i - 1, j]:
            i -= 1
            pairs.append((i, GAP))
        else:
            i, j = i - 1, j - 1
            pairs.append((i, j))
    return pairs[::-1]


def _distance_to_others(sequences: list[Ints], costs: Floats) -> Floats:
    """Summed over the others, the mean cost of each step's cheapest partner, both ways."""
    cheapest = np.array([costs[sequence].min(axis=0, initial=1) for sequence in sequences])
    distances = np.array([cheapest[:, s].sum(axis=1) / max(len(s), 1) for s in sequences])
    return (distances + distances.T).sum(axis=1)


def _or_gaps(alignment: Ints, rows: Ints) -> Ints:
    gaps = np.full((1, alignment.shape[1]), GAP)
    return np.vstack([alignment, gaps])[rows]
