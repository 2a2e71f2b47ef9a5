"""The discrete probabilistic model (DPM) of Kurata and Hamada (2018)."""

from ahpkit.group.dpm.fit import Alpha, Bandwidth, DpmFit, fit_dpm
from ahpkit.group.dpm.model import Kernel, answer_probabilities

__all__ = ["Alpha", "Bandwidth", "DpmFit", "Kernel", "answer_probabilities", "fit_dpm"]
