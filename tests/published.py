"""Matrices from the literature."""

import numpy as np

from ahpkit.matrix.pair_indexing import build_reciprocal_matrices

# Saaty (1990), "How to make a decision", as printed in Kurata and Hamada (2018), section 3.1.
HOUSE_ITEMS = tuple("abcdefgh")
# fmt: off
HOUSE = build_reciprocal_matrices(np.array([
    5, 3, 7, 6, 6, 1/3, 1/4,
    1/3, 5, 3, 3, 1/5, 1/7,
    6, 3, 4, 6, 1/5,
    1/3, 1/4, 1/7, 1/8,
    1/2, 1/5, 1/6,
    1/5, 1/6,
    1/2,
]), 8)
# fmt: on
HOUSE.setflags(write=False)
