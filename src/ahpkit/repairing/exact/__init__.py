"""Exact repair by branch and bound."""
