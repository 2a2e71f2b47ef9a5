"""The labelled model: items, comparisons, respondents and their judgments."""
