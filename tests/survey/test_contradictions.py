"""A review card's claims are checked against its own judgments, with exact fractions."""

import math
from fractions import Fraction
from itertools import combinations, pairwise, permutations, product

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ahpkit.survey.contradictions import find_contradiction
from ahpkit.survey.design import select_balanced_pairs


def find_card(n, ratios, grades=range(2, 10)):
    matrix = np.where(np.eye(n), 1, np.nan)
    for (i, j), ratio in ratios.items():
        matrix[i, j], matrix[j, i] = ratio, 1 / ratio
    return find_contradiction(matrix, grades, np.ones((n, n), bool))


def compute_residual_sum_of_squares(n, ratios):
    design = np.array([np.eye(n)[i] - np.eye(n)[j] for i, j in ratios])
    logs = np.log([float(ratio) for ratio in ratios.values()])
    return np.sum((design @ np.linalg.lstsq(design, logs)[0] - logs) ** 2)


def compare(a, b):
    return (a > b) - (a < b)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    data=st.data(),
    n=st.integers(3, 6),
    is_short=st.booleans(),
    grades=st.sampled_from([range(2, 10), (3, 5, 7), (2, 4, 8)]),
)
def test_reasons_of_card_imply_its_suggestion(data, n, is_short, grades):
    scale = [Fraction(1), *map(Fraction, grades), *(Fraction(1, grade) for grade in grades)]
    pairs = select_balanced_pairs(n) if is_short else combinations(range(n), 2)
    ratios = {pair: data.draw(st.sampled_from(scale)) for pair in pairs}
    if (card := find_card(n, ratios, grades)) is None:
        return
    both_ways = ratios | {(j, i): 1 / ratio for (i, j), ratio in ratios.items()}
    a, b = card.cycle[0], card.cycle[-1]
    implied = math.prod(both_ways[pair] for pair in pairwise(card.cycle))
    distances = {float(ratio): max(ratio / implied, implied / ratio) for ratio in scale}
    assert distances[card.suggested] == min(distances.values()) < distances[float(both_ways[a, b])]
    assert compare(card.suggested, 1) in (0, compare(implied, 1))

    revised = {pair: ratio for pair, ratio in ratios.items() if set(pair) != {a, b}} | {
        (a, b): card.suggested
    }
    assert compute_residual_sum_of_squares(n, revised) < compute_residual_sum_of_squares(n, ratios)

    signs = [compare(both_ways[pair], 1) for pair in pairwise((*card.cycle, a))]
    has_ranking = any(
        signs == [compare(*pair) for pair in pairwise((*ranks, ranks[0]))]
        for ranks in product(range(len(signs)), repeat=len(signs))
    )
    assert card.kind == ("strength" if has_ranking else "circle" if set(signs) == {1} else "tie")


def test_circle_of_three_is_named_for_all_grades():
    for grades in product(range(2, 10), repeat=3):
        card = find_card(3, dict(zip([(0, 1), (1, 2), (2, 0)], grades, strict=True)))
        assert card.kind == "circle" and card.suggested > 1


def test_circle_among_five_items_is_named():
    for a, b, c, d, e in list(permutations(range(5)))[::7]:
        ratios = {(a, b): 3, (b, c): 3, (c, a): 3, (d, e): 2} | {(i, j): 4 for i in (a, b, c) for j in (d, e)}
        card = find_card(5, ratios)
        assert (card.kind, set(card.cycle)) == ("circle", {a, b, c})


def test_circle_through_five_items_of_shortened_design_is_named():
    card = find_card(5, dict.fromkeys(select_balanced_pairs(5), 3))
    assert (card.kind, len(card.cycle)) == ("circle", 5)


def test_judgments_in_one_direction_conflict_only_in_strength():
    assert find_card(3, {(0, 1): 7, (1, 2): 7, (0, 2): 2}).kind == "strength"
