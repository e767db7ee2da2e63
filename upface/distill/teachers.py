"""Teachers that come as ONNX files."""

import os
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn


class PfldTeachers:
    def __init__(self, paths: list[Path]) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self.sessions = [onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"]) for path in paths]

    def __call__(self, crops: Tensor) -> Tensor:
        """Their mean, as fractions of the crop. They take one BGR crop at a time."""
        outputs = [
            [torch.from_numpy(session.run(None, {"input": crop[None].numpy()})[0]) for crop in crops.flip(1)]
            for session in self.sessions
        ]
        return torch.stack([torch.cat(output) for output in outputs]).mean(0).unflatten(1, (-1, 2))


def start_from_onnx(net: nn.Module, path: Path, swap_colours: bool) -> None:
    """Copy a teacher's weights into a net that has the same layers in the same order."""
    graph = onnx.load(path).graph
    arrays = {array.name: torch.tensor(numpy_helper.to_array(array)) for array in graph.initializer}
    nodes = [node for node in graph.node if node.op_type in ("Conv", "Gemm")]
    layers = [module for module in net.modules() if isinstance(module, nn.Conv2d | nn.Linear)]
    for layer, node in zip(layers, nodes, strict=True):
        weight, *bias = (arrays[name] for name in node.input[1:])
        weight = weight.flip(1) if swap_colours and layer is layers[0] else weight
        layer.load_state_dict(
            {"weight": weight.view_as(layer.weight), "bias": bias[0] if bias else torch.zeros(len(weight))}
        )
