"""Response quality, consensus, clusters and subgroups."""
