"""Loading files and DataFrames as grids of cells."""
