"""Whole decisions: a study's model, solved with the results of its comparisons."""

from ahpkit.analysis.decision.pipeline import compute_decision
from ahpkit.analysis.decision.result import Decision

__all__ = ["Decision", "compute_decision"]
