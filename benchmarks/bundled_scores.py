"""The held-out scores that training recorded in the bundled nets: python -m benchmarks.bundled_scores OUTPUT.csv."""

import sys
from pathlib import Path

import pandas as pd

from upface.files import load_details, sha256, write_text
from upface.weights import bundle

SCORED = ("landmarks", "draft", "smile", "encoder")


def main(output: str) -> None:
    rows = [
        {"file": path.name, "score": name, "value": value, "preset": "laptop", "sha256": sha256(path)}
        for path in (bundle.FOLDER / f"{kind}.safetensors" for kind in SCORED)
        for name, value in load_details(path, path.stem).items()
    ]
    write_text(Path(output), pd.DataFrame(rows).to_csv(index=False, float_format="%.4g"))


if __name__ == "__main__":
    main(*sys.argv[1:])
