"""Array kernels for decisions: hierarchies, networks, scoring methods, sensitivity and rank probabilities."""
