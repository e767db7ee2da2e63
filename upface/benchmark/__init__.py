"""The tables, figures and report."""
