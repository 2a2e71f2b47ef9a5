"""Studies of one comparison, built from explicit judgments."""

import numpy as np

from ahpkit.matrix.panel import Panel
from ahpkit.study.study import Comparison, Study


def build_study(matrices, items):
    """Build a study with one respondent for each matrix."""
    panel = Panel.from_matrices(np.array(matrices, float))
    respondents = [f"r{index}" for index in range(panel.respondent_count)]
    return Study((Comparison.from_panel("criteria", items, panel),), respondents)


def build_two_item_study(*ratios):
    """Build a study with one respondent for each ratio of Cost to Time."""
    return build_study([[[1, ratio], [1 / ratio, 1]] for ratio in ratios], ["Cost", "Time"])
