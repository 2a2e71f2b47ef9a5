"""The robust fit to a whole study."""

from collections.abc import Sequence

import numpy as np

from ahpkit._typing import Ints
from ahpkit.group.aggregators.base import StudyFit
from ahpkit.group.pooling import Pool
from ahpkit.matrix.scales import Rescaling
lazy from ahpkit.group.aggregators.robust.batches import StudyPanel
lazy from ahpkit.group.aggregators.robust.fit import fit_robust


def attach_study_fits(
    pools: Sequence[Pool], respondent_indices: Sequence[Ints], rescale: Rescaling
) -> list[Pool]:
    """Fit one model to all pools of a study, so that a respondent has the same class in each."""
    panels = {
        index: StudyPanel(pool.panel, pool.respondent_weights, respondent_indices[index])
        for index, pool in enumerate(pools)
        if np.count_nonzero(pool.respondent_weights) > 1
        and pool.panel.item_count > 1
        and pool.panel.kind != "best-worst"
    }
    if len(panels) < 2:
        return list(pools)
    fits = dict(zip(panels, fit_robust(list(panels.values()), rescale=rescale), strict=True))
    return [
        pool._replace(study_fit=StudyFit(fits[index])) if index in fits else pool
        for index, pool in enumerate(pools)
    ]
