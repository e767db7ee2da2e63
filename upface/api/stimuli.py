"""Stimulus sets: every photo at every combination of levels, with a manifest and contact sheets."""

import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from tqdm import tqdm

from upface.api import manifest
from upface.api.manifest import Row
from upface.api.stimulus import TILE_SIDE, Design, Maker, Order
from upface.api.workers import mapped
from upface.errors import UpfaceError
from upface.files import remove_abandoned
from upface.method import features
from upface.photo.origin import Origin
from upface.photo.writing import check_destination, write_picture
from upface.reporting.sheet import Tile, draw_sheet

if TYPE_CHECKING:
    from upface.api.studio import Studio

SHEET_TILES, SHEET_COLUMNS = 120, 12
SAVE_SECONDS = 2
MOST_WORKERS = 4  # each holds the networks and a photo
PICTURES_PER_WORKER = 20  # fewer do not repay its start
MOST_IN_A_ROW = 12  # a worker opens a photo once for these, and an interruption loses them


@dataclass
class StimulusSet:
    rows: list[Row] = field(default_factory=list)  # those of manifest.csv
    failed: dict[Path, str] = field(default_factory=dict)  # photos that were left out, and why


def make_stimuli(
    studio: "Studio", photos: Sequence[Path], design: Design, folder: Path, force: bool, workers: int | None
) -> StimulusSet:
    combinations = design.combinations()
    orders = [Order(photo, stem, levels) for photo, stem in _stems(photos).items() for levels in combinations]
    if workers is None:
        light = studio.device.type == "cpu" and studio.editor_name == "precise"  # a generator is too much to copy
        cores = torch.get_num_threads() if light else 1
        workers = max(min(cores, MOST_WORKERS, len(orders) // PICTURES_PER_WORKER), 1)
    if workers < 1:
        raise UpfaceError(f"The number of workers must be 1 or more, not {workers}.")
    if folder.exists() and not folder.is_dir():
        raise UpfaceError(f"{folder} is a file. A stimulus set needs a folder.")
    if inside := [photo for photo in photos if photo.resolve().is_relative_to(folder.resolve())]:
        raise UpfaceError(f"{inside[0]} is inside {folder}. Give the stimulus set a folder of its own.")
    known, made = manifest.read(folder, force), StimulusSet()
    maker = Maker(studio, design, folder, force, dict(known))
    sheets, saved_at = _Sheets(folder, len(combinations), force), time.monotonic()
    started = time.time()
    try:
        with mapped(maker, orders, workers, min(len(combinations), MOST_IN_A_ROW)) as results:
            for result, order in zip(
                tqdm(results, total=len(orders), unit="picture", mininterval=1), orders, strict=True
            ):
                if not isinstance(result, str):
                    row, tile = result
                    known[row["recipe"]] = row
                    made.rows.append(row)
                    sheets.add(tile)
                elif order.photo not in made.failed:
                    made.failed[order.photo] = result
                    tqdm.write(f"Error: {result}", sys.stderr)
                if time.monotonic() - saved_at > SAVE_SECONDS:
                    _save_progress(known, folder)
                    saved_at = time.monotonic()
    except BaseException:
        _save_progress(known, folder)
        raise
    if made.rows:
        manifest.write(made.rows, list(design.vary), folder)
        sheets.flush()
        remove_abandoned(folder, started)
    return made


def _save_progress(known: dict[str, Row], folder: Path) -> None:
    """With the rows of an earlier run, which an interruption must not lose."""
    if rows := list({row["file"]: row for row in known.values()}.values()):
        varied = (name for name in features.NAMES if any(f"{name}_target" in row for row in rows))
        manifest.write(rows, list(varied), folder)


def _stems(photos: Iterable[Path]) -> dict[Path, str]:
    """Photos of the same name are numbered."""
    stems, counts = {}, Counter[str]()
    for photo in dict.fromkeys(photos):
        counts[photo.stem.lower()] += 1
        stems[photo] = photo.stem + (f"~{count}" if (count := counts[photo.stem.lower()]) > 1 else "")
    return stems


class _Sheets:
    def __init__(self, folder: Path, per_photo: int, force: bool) -> None:
        self.folder, self.force, self.written = folder, force, 0
        self.columns = per_photo * (SHEET_COLUMNS // per_photo) or SHEET_COLUMNS
        self.tiles: list[Tile] = []
        check_destination(self._next_path, force=force)

    @property
    def _next_path(self) -> Path:
        return self.folder / f"contact_sheet{f'_{self.written + 1}' if self.written else ''}.jpg"

    def add(self, tile: Tile) -> None:
        self.tiles.append(tile)
        if len(self.tiles) >= SHEET_TILES // self.columns * self.columns:
            self.flush()

    def flush(self) -> None:
        if self.tiles:
            write_picture(
                [draw_sheet(self.tiles, self.columns, side=TILE_SIDE)], self._next_path, Origin(), (), self.force
            )
            self.tiles, self.written = [], self.written + 1
