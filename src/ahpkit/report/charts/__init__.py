"""Chart specifications, the functions that build them, and their SVG and Matplotlib renderers."""
