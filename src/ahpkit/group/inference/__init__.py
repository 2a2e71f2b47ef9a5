"""Covariances and confidence intervals of group weights."""
