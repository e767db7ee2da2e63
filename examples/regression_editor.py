"""A method of your own, in both tables. In params.yaml:

methods:
  regression: examples/regression_editor.py:RegressionEditor
"""

import torch

from upface.networks import latents


class RegressionEditor:
    """Moves along the direction in W that goes with each feature in a sample of faces."""

    def __init__(self, meter, faces=24):
        codes = latents.sample(meter.generator, faces, torch.Generator().manual_seed(0))
        values = torch.cat([meter.of_latents(code[None]) for code in codes])
        w, values = codes[:, 0] - codes[:, 0].mean(0), values - values.mean(0)
        self.directions = values.T @ w / values.square().sum(0)[:, None]

    def __call__(self, latents, targets, mask, measure):
        change = (targets - measure(latents)) * mask
        return latents + (change @ self.directions)[:, None]
