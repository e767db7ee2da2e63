"""Times each case beside its peer: python -m benchmarks.speed OUTPUT.csv [CASE ...]."""

import multiprocessing
import resource
import statistics
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import torch
from torch import Tensor

from benchmarks import cases
from upface.benchmark.tables import write_csv
from upface.configuration import settings_from
from upface.devices import pick_device
from upface.networks.stylegan2 import load_stylegan2
from upface.pipeline.provenance import commit


class Case(NamedTuple):
    set_up: Callable[[cases.Side], cases.Repetition]
    preset: str
    peer: str
    repetitions: int
    tolerance: float  # relative L2 between the two sides' outputs


CASES = {
    "render": Case(cases.render, "laptop", "OpenVINO", 15, 0.05),  # its best setting may be bfloat16
    "paper_step": Case(cases.paper_step, "paper", "grouped convolutions, stock SPIGA", 3, 0.01),
    "paper_ablations": Case(cases.paper_ablations, "paper", "a step of each of the five, likewise", 2, 0.01),
    "time_to_quality": Case(cases.time_to_quality, "laptop", "no draft or source reuse (both projected)", 2, 0.5),
    "evaluate": Case(cases.evaluate, "laptop", "one edit at a time", 3, 0.01),
}

_repetition: cases.Repetition  # a worker's own


def _set_up(name: str, side: cases.Side) -> None:
    global _repetition
    pick_device(side.device.type)  # the same allocator settings on both sides
    _repetition = CASES[name].set_up(side)


def _repeat() -> tuple[float, list[float], float]:
    seconds, output = _repetition()
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    peak = torch.cuda.max_memory_allocated() if torch.cuda.is_initialized() else resident
    return seconds, output.flatten()[:: output.numel() // 10_000 + 1].tolist(), peak / 1e9


def _write_paper_weights(folder: Path) -> None:
    from tests.support.manifests import rebuild  # here, as importing it changes cuDNN's settings

    weights, extras = rebuild("stylegan2_rosinality_1024")
    torch.save({"g_ema": weights, **extras}, folder / cases.GENERATOR_FILE)
    load_stylegan2(folder / cases.GENERATOR_FILE, folder)
    torch.save(rebuild("spiga_wflw")[0], folder / cases.SPIGA_FILE)


def _worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def measure(name: str, device: torch.device, weights: Path) -> dict[str, object]:
    """Each side has a process, so that its peak memory is its own. They take turns, after one turn to warm up."""
    case = CASES[name]
    with _worker() as ours, _worker() as peer:
        for pending in [side.submit(_set_up, name, cases.Side(side is ours, device, weights)) for side in (ours, peer)]:
            pending.result()
        turns = [[side.submit(_repeat).result() for side in (ours, peer)] for _ in range(1 + case.repetitions)][1:]
    ours_s, peer_s = (statistics.median(seconds for seconds, *_ in side) for side in zip(*turns, strict=True))
    (_, our_output, ours_gb), (_, peer_output, peer_gb) = turns[-1]
    difference = float((Tensor(our_output) - Tensor(peer_output)).norm() / Tensor(peer_output).norm())
    if not difference < case.tolerance:
        sys.exit(f"Error: in {name}, our output differs from the peer's by {difference:.1e}.")
    timing = {"case": name, "ours_s": ours_s, "peer_s": peer_s, "peer": case.peer, "speedup": peer_s / ours_s}
    return timing | {"ours_gb": ours_gb, "peer_gb": peer_gb, "difference": f"{difference:.0e}", "preset": case.preset}


def main(output: str, *names: str) -> None:
    if unknown := set(names) - set(CASES):
        sys.exit(f"Error: there is no case {unknown.pop()}. The cases are {', '.join(CASES)}.")
    device, rows = pick_device(), []
    with tempfile.TemporaryDirectory() as folder:
        with _worker() as writer:  # or the workers would inherit its peak memory
            writer.submit(_write_paper_weights, Path(folder)).result()
        for name in names or CASES:
            place = torch.device("cpu") if name == "render" else device
            label = torch.cuda.get_device_name() if place.type == "cuda" else f"cpu, {torch.get_num_threads()} threads"
            rows.append(measure(name, place, Path(folder)) | {"device": label, "commit": commit()})
            print(rows[-1], flush=True)
    table, recipe = pd.DataFrame(rows), settings_from({"preset": "paper"}).training
    write_csv(table, Path(output))
    for seconds in table["ours_s"][table["case"] == "paper_ablations"]:
        hours = seconds / cases.paper_batch(device) * recipe.batch * recipe.steps / 3600
        print(f"Projected: the paper's five trainings take {hours:,.0f} hours on this {device.type}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
