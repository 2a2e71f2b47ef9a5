"""Figures, pages, workbooks and tables made from results. Nothing is calculated here."""
