"""How the bundled identity net's (face, edited face) similarities follow dlib's, on a finished run's scored faces.

Needs the `distill` extra, results/distill/identities.safetensors, and the scores behind results/table3.csv.
"""

import io

import numpy as np
from PIL import Image
from torch.nn import functional as F

from upface.benchmark.table3 import editors_in, read_shards
from upface.configuration import working_settings
from upface.distill.dlib_teacher import DlibTeacher
from upface.distill.layout import IDENTITIES
from upface.files import load_tensors
from upface.networks import scorers
from upface.networks.pictures import from_picture
from upface.pipeline.plan import Plan

plan = Plan(working_settings({}))
student, teacher = scorers.identity(plan.settings), DlibTeacher()
centre = load_tensors(IDENTITIES, "identities")[0]["centre"]
scores = read_shards(plan.score_files("stacked", f"seed{plan.seeds[0]}")) | read_shards(
    plan.score_files("stacked", "precise")
)


def vectors(name, index, seed):
    image = from_picture(Image.open(io.BytesIO(scores[f"{name}/{seed}.jpg"].numpy().tobytes())))[None]
    points = scores[f"{name}/points"][index, None]
    return student(image, points), teacher(image, points) - centre


pairs = []
for index, seed in enumerate(scores["seed"].tolist()):
    source = vectors("source", index, seed)
    for name in {"no_pix", "upface", "upface_3x", "precise"} & set(editors_in(scores)):
        pairs.append(
            [F.cosine_similarity(*pair).item() for pair in zip(source, vectors(name, index, seed), strict=True)]
        )
ours, theirs = np.array(pairs).T
print(f"{len(pairs)} pairs: Pearson {np.corrcoef(ours, theirs)[0, 1]:.3f}")
print(f"Mean similarity: {ours.mean():.3f} (bundled), {theirs.mean():.3f} (dlib)")
