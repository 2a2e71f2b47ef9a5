"""Group priorities: aggregation, the discrete probabilistic model, intervals, screening and simulation."""
