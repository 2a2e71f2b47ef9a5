"""Reading files into a Study: bytes, a grid of cells, a layout, each cell's meaning. And writing one out."""
