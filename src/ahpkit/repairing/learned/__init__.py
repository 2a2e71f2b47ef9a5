"""The learned correctors of Favret, Rodríguez and Labat: support vector regression, and a neural network."""

from ahpkit.repairing.learned.correctors import correct_matrices

__all__ = ["correct_matrices"]
