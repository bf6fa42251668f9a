"""Graph clustering by minimum cuts (Flake, Tarjan and Tsioutsiouliklis 2004)."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components, maximum_flow

from kb.arrays import Floats, Ints

# SciPy's flows are whole numbers.
_CAPACITY_PER_WEIGHT = 1000


def cut_clustering(weights: Floats, alpha: float) -> Ints:
    """A cluster number for each node of a symmetric weight matrix. A higher alpha gives more.

    Every node is tied to an artificial sink with weight alpha. The clusters are the largest
    of the communities that minimum cuts part from the sink.
    """
    capacities = np.rint(weights * _CAPACITY_PER_WEIGHT).astype(np.int32)
    np.fill_diagonal(capacities, 0)
    to_sink = max(1, round(alpha * _CAPACITY_PER_WEIGHT))
    count, components = connected_components(sparse.csr_array(capacities), directed=False)
    centres = np.arange(len(weights))
    for component in range(count):
        nodes = np.flatnonzero(components == component)
        if len(nodes) > 1:
            centres[nodes] = nodes[_centres(capacities[np.ix_(nodes, nodes)], to_sink)]
    return np.unique(centres, return_inverse=True)[1]


def community(network: sparse.csr_array, node: int) -> Ints:
    """The node's side of its smallest minimum cut from the sink, which is the last node."""
    residual = network - maximum_flow(network, node, network.shape[0] - 1).flow
    return breadth_first_order(residual > 0, node, return_predecessors=False)


def _centres(capacities: Ints, to_sink: int) -> Ints:
    """For each node, the node whose community is its cluster."""
    network = sparse.csr_array(np.pad(capacities, (0, 1), constant_values=to_sink))
    centres = np.full(len(capacities), -1)
    # Communities nest, so a node inside one needs no cut. Heavy nodes tend to have large ones.
    for node in np.argsort(-capacities.sum(axis=1), kind="stable"):
        if centres[node] < 0:
            centres[community(network, node)] = node
    return centres
