"""The files of `snakemake distill`: what each is made from. `upface.distill.__main__` has the recipes."""

from pathlib import Path

DATA, OUT = Path("data"), Path("results/distill")

TEACHERS = [DATA / f"PFLD_{name}_112_1_opt_sim.onnx" for name in ("GhostOne", "GhostNet", "GhostNet_Slim")]
YUNET, FFHQ = DATA / "yunet_n_dynamic.onnx", DATA / "ffhq128.zip"
CELEBA, GENKI = ((DATA / f"{name}.zip", DATA / f"{name}_labels.csv") for name in ("celeba128", "genki"))

SHARDS = [OUT / "generated" / f"{shard}.safetensors" for shard in range(4)]
LABELLED, DRAFTED, IDENTITIES = (OUT / f"{name}.safetensors" for name in ("labelled", "drafted", "identities"))
LANDMARKS, DRAFT, SMILE, ENCODER, DETECTOR, ROUGH_DRAFT, GENKI_SMILE = (
    OUT / name / f"{name}.safetensors"
    for name in ("landmarks", "draft", "smile", "encoder", "detector", "rough_draft", "genki_smile")
)
IDENTITY = OUT / "identity" / "identity.onnx"
FFHQ_LANDMARKS, FFHQ_DINOV2 = OUT / "ffhq_landmarks.safetensors", OUT / "ffhq_dinov2.safetensors"

INPUTS: dict[Path, list[Path]] = {
    **{shard: [] for shard in SHARDS},
    LABELLED: [*TEACHERS, *SHARDS, FFHQ, CELEBA[0]],
    LANDMARKS: [LABELLED, TEACHERS[0]],
    FFHQ_LANDMARKS: [FFHQ, LANDMARKS],
    FFHQ_DINOV2: [FFHQ],
    ROUGH_DRAFT: SHARDS,
    DRAFT: [*SHARDS, ROUGH_DRAFT, LANDMARKS, FFHQ_LANDMARKS],
    DRAFTED: [DRAFT],
    SMILE: [*CELEBA, *GENKI, LANDMARKS],
    GENKI_SMILE: [*GENKI, LANDMARKS],
    IDENTITIES: [*SHARDS, DRAFTED, LANDMARKS],
    IDENTITY: [IDENTITIES, LANDMARKS],
    ENCODER: [*SHARDS, DRAFTED, LANDMARKS],
    DETECTOR: [YUNET, FFHQ],
}
BUNDLED = [LANDMARKS, FFHQ_LANDMARKS, FFHQ_DINOV2, DRAFT, SMILE, IDENTITY, ENCODER, DETECTOR]
