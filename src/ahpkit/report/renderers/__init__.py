"""Rendering tables, charts and reports in each output format."""
