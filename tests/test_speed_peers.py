import torch
from support.manifests import REFERENCE, Golden

from benchmarks.plain import PlainStyleGAN2
from upface.networks.stylegan2 import load_stylegan2


def test_the_plain_generator_matches_upstream(tmp_path):
    golden = Golden("tiny")
    codes = golden["w_plus"].requires_grad_()
    image, _ = PlainStyleGAN2(load_stylegan2(REFERENCE / "tiny_ada.pkl", tmp_path)).synthesize(codes)
    golden.check(1e-4, image_plus=image, grad_image=torch.autograd.grad(image.square().mean(), codes)[0])
