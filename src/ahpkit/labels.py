"""The rule for case and spacing, on which every key of a name or a subgroup label is built."""


def normalize_case_and_spacing(text: str) -> str:
    """Return `text` case-folded and stripped, with each run of whitespace collapsed to one space."""
    return " ".join(text.casefold().split())
