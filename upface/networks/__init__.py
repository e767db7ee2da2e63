"""Frozen generators, detectors and scorers behind small protocols."""
