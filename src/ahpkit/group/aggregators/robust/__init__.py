"""The robust group estimator, which downweights inconsistency but not disagreement."""
