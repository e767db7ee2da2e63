import pytest
import torch
from support.manifests import normal, relative_error
from torch.nn import functional as F

from upface.networks.convolution import convolve


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("shape", [(48, 32, 3, 3), (48, 32, 1, 1), (32, 1, 3, 3)])
def test_equals_conv2d_with_its_gradient(shape, layout):
    x = normal("x", (2, 32, 37, 41)).contiguous(memory_format=layout).requires_grad_()
    weight, bias = normal("weight", shape), normal("bias", shape[:1])
    ours, plain = convolve(x, weight, bias), F.conv2d(x, weight, bias, padding="same", groups=32 // shape[1])
    assert relative_error(ours, plain.detach()) < 1e-5
    assert relative_error(*(torch.autograd.grad(y.square().sum(), x)[0] for y in (ours, plain))) < 1e-5
