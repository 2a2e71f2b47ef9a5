"""Each respondent's consistency ratios and screening flags, for the People tab."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ahpkit.analysis.options import Settings
from ahpkit.analysis.results import Analysis
from ahpkit.study.study import Study
from ahpkit.web.jobs.source import AnalysisSource
lazy from ahpkit.analysis.pipeline import analyze_study


class RespondentQuality(NamedTuple):
    """CRs by comparison, where a judgment can be checked; and the comparisons that each screening note is about."""

    ratios: dict[str, float]
    notes: dict[str, list[str]]


def assess_respondents(source: AnalysisSource, ids: Sequence[str]) -> dict[str, RespondentQuality]:
    """Assess those of `ids` who have judgments. Exclusions are ignored, so that the owner can reconsider them."""
    study = source.get_study()
    analysis = _analyze_everybody(study, replace(source.settings, by=None, max_cr=None, intervals=False))
    requested_ids, qualities = set(ids), dict[str, RespondentQuality]()
    indices = [index for index, name in enumerate(study.respondents) if name in requested_ids]
    for result in analysis.comparisons:
        individuals, screening = result.individuals, result.screening
        for row in np.flatnonzero(np.isin(result.respondent_indices, indices)).tolist():
            name = study.respondents[result.respondent_indices[row]]
            quality = qualities.setdefault(name, RespondentQuality({}, {}))
            if individuals.answered[row] >= len(result.items) and not math.isnan(individuals.cr[row]):
                quality.ratios[result.name] = float(individuals.cr[row])
            if screening is not None and screening.needs_review[row]:
                quality.notes.setdefault(screening.describe(row), []).append(result.name)
    return qualities


@lru_cache(maxsize=1)
def _analyze_everybody(study: Study, settings: Settings) -> Analysis:
    return analyze_study(study, settings)
