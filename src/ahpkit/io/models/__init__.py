"""Model files: ahpkit's YAML, AHP-OS projects and hierarchy texts, and SuperDecisions files."""

lazy from ahpkit.io.models.formats import is_model_file, load_model, read_model_file
lazy from ahpkit.io.models.yaml_writer import save_model, serialize_model

__all__ = ["is_model_file", "load_model", "read_model_file", "save_model", "serialize_model"]
