"""The methods that combine respondents' judgments into group weights."""
