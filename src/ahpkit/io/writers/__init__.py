"""Files that ahpkit writes: a study as a table or as matrices, and questionnaires to fill in."""
