"""Scales, priority methods, consistency and completion, on arrays of shape (..., n, n)."""
