"""Parsing cell values: numbers, dates, codes and verbal judgments."""
