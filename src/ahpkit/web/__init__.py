"""The web app of ``ahpkit serve``: surveys, uploads and reports."""
