"""Repair proposals for inconsistent matrices. Importing this loads nothing heavier than NumPy."""

from ahpkit.repairing.diagnostics import InconsistentJudgment, worst_answers
from ahpkit.repairing.dispatch import repair
from ahpkit.repairing.results import NoRepair, Repair

__all__ = ["InconsistentJudgment", "NoRepair", "Repair", "repair", "worst_answers"]
