"""Speed and memory, measured against other libraries. Run ``python -m benchmarks``."""
