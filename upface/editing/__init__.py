"""Editors: the paper's model, loss and training, the precise editor and the baselines."""
