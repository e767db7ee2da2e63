"""Weights that ship with the package, stored in float16."""

from pathlib import Path

from torch import nn

from upface.files import load_tensors, save_tensors
from upface.networks.protocols import ModuleT, frozen


def save_half(module: nn.Module, kind: str, path: Path, details: object = None) -> None:
    save_tensors(path, kind, {name: tensor.half() for name, tensor in module.state_dict().items()}, details)


def load_frozen(module: ModuleT, kind: str, path: Path) -> ModuleT:
    module.load_state_dict(load_tensors(path, kind)[0])
    return frozen(module)
