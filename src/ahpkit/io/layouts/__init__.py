"""The ways in which people lay out judgments. Each module recognises one and reads it."""
