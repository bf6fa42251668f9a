"""Regneri, Koller and Pinkal (2010), "Learning Script Knowledge with Web Experiments"."""

from kb.induction.regneri.baselines import clustering, levenshtein
from kb.induction.regneri.system import regneri

__all__ = ["clustering", "levenshtein", "regneri"]
