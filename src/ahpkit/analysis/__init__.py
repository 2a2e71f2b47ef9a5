"""The analysis of a Study, which yields one frozen Analysis."""
