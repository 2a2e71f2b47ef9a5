"""Comparing the weights, CRs and scores that a sheet's author computed with those of the judgments as read."""

from ahpkit.io.author_figures.notes import check_author_figures

__all__ = ["check_author_figures"]
