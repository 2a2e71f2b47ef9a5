"""One builder for each table. A builder returns a `Table`, which every renderer accepts."""
