"""The terminal's summary of what was read."""

from ahpkit.io.summary import describe_study
from ahpkit.messages import format_flag
from ahpkit.report.renderers.terminal import print_blocks
from ahpkit.study.study import Study

_MAX_DISPLAYED_NOTES = 30
_MAX_LOCATION_LENGTH = 160


def print_study_summary(study: Study) -> None:
    """Print the layout, the counts, one judgment as a sentence, and the reader's notes."""
    print_blocks(*describe_study(study))
    notes = study.source.notes if study.source else ()
    for note in notes[:_MAX_DISPLAYED_NOTES]:
        location = note.location
        if len(location) > _MAX_LOCATION_LENGTH:
            location = f"{location[:_MAX_LOCATION_LENGTH].rpartition(',')[0]} ..."
        text = note.render(format_flag).rstrip(".")
        ending = "" if text.endswith("\n") else "."  # A full stop would invalidate a printed mapping.
        print_blocks(f"- {text} [{location}]" if location else f"- {text.rstrip()}{ending}", style="dim")
    if (hidden_count := len(notes) - _MAX_DISPLAYED_NOTES) > 0:
        text = f"- {hidden_count:,} more notes on reading; `ahpkit analyze --json` lists all."
        print_blocks(text, style="dim")
