"""One builder for each section of a report. A section that does not apply has no blocks."""
