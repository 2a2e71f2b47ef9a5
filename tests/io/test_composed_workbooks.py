"""A workbook that is composed around known matrices gives those matrices or a question, never another result."""

import numpy as np

from ahpkit.io.errors import ReadingQuestion
from ahpkit.io.reader import read
from tests.support.workbooks import Composer

SEEDS = (*range(18), 112, 113, 193, 219, 372, 435, 510)


def check_composed_workbook(seed):
    """Return "question", "linked" or "local". Fail if the study differs from what was planted."""
    composer = Composer(seed)
    try:
        study = read(composer.compose())
    except ReadingQuestion:
        return "question"
    assert len(study.comparisons) == len(composer.planted), (seed, composer.style, study)
    parents = composer.planted[0].items
    for comparison, planted in zip(study.comparisons, composer.planted, strict=True):
        assert list(comparison.items) == planted.items, (seed, composer.style, study)
        actual, expected = comparison.panel.to_matrices()[0], np.array(planted.matrices, float)
        assert actual.shape == expected.shape and np.allclose(actual, expected), (seed, composer.style, study)
        assert comparison.name == planted.parent or comparison.name not in parents, (
            seed,
            composer.style,
            study,
        )
    is_linked = [comparison.name for comparison in study.comparisons[1:]] == parents
    assert is_linked == (composer.style["link"] != "order"), (seed, composer.style, study)
    return "linked" if is_linked else "local"


def test_read_composed_workbooks_gives_the_planted_study_or_a_question():
    outcomes = list(map(check_composed_workbook, SEEDS))
    assert outcomes.count("question") < len(SEEDS) / 10
