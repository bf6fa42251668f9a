"""The paper's system: align, build the graph, prune and merge."""

from kb.arrays import Floats
from kb.errors import InputError
from kb.induction.corpus import Corpus, Grouping
from kb.induction.regneri.alignment import low_cost_alignment
from kb.induction.regneri.graph import edge_rule, initial_nodes, prune
from kb.induction.regneri.merging import merge_nodes
from kb.induction.regneri.similarity import semantic_similarity
from kb.ranking.ranker import Ranker
from kb.text.wordnet import load_wordnet

MAX_STEPS = 4000
MAX_SEQUENCES = 500
GAP_COST = 0.42
MERGE_ALPHA = 0.45


def regneri(corpus: Corpus, ranker: Ranker, granularity: float = 0.0) -> Grouping:
    """The temporal script graph of Regneri, Koller and Pinkal (2010)."""
    check_size(corpus, "regneri", MAX_STEPS)
    similarity = semantic_similarity(corpus.wordings.texts, load_wordnet())
    return temporal_script_graph(corpus, similarity, GAP_COST, MERGE_ALPHA, granularity)


def temporal_script_graph(
    corpus: Corpus, similarity: Floats, gap_cost: float, merge_alpha: float, granularity: float
) -> Grouping:
    """Finer events come from cheaper gaps and a stricter test for merging."""
    scale = 2**granularity
    alignment = low_cost_alignment(corpus.sequences, 1 - similarity, gap_cost / scale)
    nodes = prune(initial_nodes(alignment))
    return merge_nodes(nodes, edge_rule(nodes), corpus.sequences, similarity, merge_alpha * scale)


def check_size(corpus: Corpus, method: str, max_steps: int) -> None:
    """These methods compare every step with every other, and then cut graphs of them."""
    steps = sum(map(len, corpus.sequences))
    if steps > max_steps or len(corpus.sequences) > MAX_SEQUENCES:
        raise InputError(
            f"The method {method!r} takes at most {max_steps:,} steps in {MAX_SEQUENCES} "
            f"sequences, and this scenario has {steps:,} in {len(corpus.sequences):,}. "
            "Use the default method, or fewer sequences."
        )
