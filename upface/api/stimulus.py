"""One picture of a stimulus set, with its row of the manifest."""

import hashlib
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from upface.api import manifest
from upface.api.face import Face, Names
from upface.api.manifest import Row
from upface.errors import UpfaceError
from upface.files import sha256
from upface.method import features
from upface.photo.canvas import Canvas
from upface.photo.reading import read_photo
from upface.photo.writing import check_destination
from upface.reporting.sheet import Tile

if TYPE_CHECKING:
    from upface.api.studio import Studio

MOST_COMBINATIONS = 1000
TILE_SIDE = 224


@dataclass(frozen=True)
class Design:
    """`vary` gives each feature's levels: values, or with `relative`, changes."""

    vary: Mapping[str, Sequence[float]]
    relative: bool = False
    hold: Names = ()
    face: int | None = None
    aligned: bool = False

    def combinations(self) -> list[dict[str, float]]:
        if not self.vary:
            raise UpfaceError("Nothing to vary: give a feature and its levels, as in --vary jaw_width=-1,0,1.")
        for name, levels in self.vary.items():
            if not len(levels) or len({f"{features.checked({name: level})[name]:g}" for level in levels}) < len(levels):
                raise UpfaceError(f"The levels of {name} must be one or more different numbers.")
        if (count := math.prod(map(len, self.vary.values()))) > MOST_COMBINATIONS:
            raise UpfaceError(f"That is {count} pictures of each photo, past the limit of {MOST_COMBINATIONS}.")
        return [
            dict(zip(self.vary, map(float, levels), strict=True)) for levels in itertools.product(*self.vary.values())
        ]


class Order(NamedTuple):
    photo: Path
    stem: str
    levels: dict[str, float]


@dataclass
class Maker:
    studio: "Studio"
    design: Design
    folder: Path
    force: bool
    known: dict[str, Row]  # of earlier runs, by recipe
    _open: dict[Path, tuple[Face, str]] = field(default_factory=dict)  # the last photo, with its digest
    _failed: dict[Path, str] = field(default_factory=dict)

    def __call__(self, order: Order) -> tuple[Row, Tile] | str:
        """Or why there is none. A photo that has failed is not tried again."""
        photo = order.photo
        if photo not in self._failed:
            try:
                if photo not in self._open:
                    self._open = {
                        photo: (self.studio.open(photo, self.design.face, self.design.aligned), sha256(photo))
                    }
                return self._picture(order, *self._open[photo])
            except UpfaceError as error:
                self._failed[photo] = str(error)
        return self._failed[photo]

    def _picture(self, order: Order, original: Face, digest: str) -> tuple[Row, Tile]:
        """Makes it, unless the same photo, request and editor made the file that is there."""
        photo, stem, levels = order
        path = self.folder / ("_".join([stem, *(f"{name}{level:+g}" for name, level in levels.items())]) + ".png")
        targets = original.targets_after(levels) if self.design.relative else levels
        alignment, held = original.source.portrait.canvas.alignment, original.edit(hold=self.design.hold).held
        made_by = {
            "editor": self.studio.editor_name,
            "preset": self.studio.settings.preset,
            "version": version("upface"),
        }
        recipe = self._recipe(digest, path.name, levels, held, made_by)
        row = self.known.get(recipe)
        if row and path.is_file() and sha256(path) == row["sha256"]:
            pixels = read_photo(path, str(path)).pixels
        else:
            check_destination(path, force=self.force)
            face = original.edit(hold=held, release=(), **targets)
            face.save(path, self.force)
            pixels = np.asarray(face.image)
            values = self.studio.from_canvas(Canvas(pixels, alignment), face.origin).features
            row = {f"{name}_target": round(value, 4) for name, value in targets.items()} | made_by
            row |= {name: round(value, 4) for name, value in values.items()} | {
                "recipe": recipe,
                "sha256": sha256(path),
            }
            row["missed"] = " ".join(face.missed_in(values))
        row = {"file": manifest.as_cell(Path(path.name))} | row | {"source": manifest.as_cell(photo)}
        caption = [stem + (" (missed)" if row["missed"] else ""), *(f"{name} {row[name]:+.2f}" for name in levels)]
        return row, Tile(Image.fromarray(alignment.extract(pixels, TILE_SIDE)), "\n".join(caption))

    def _recipe(self, *inputs: object) -> str:
        """Holds no reading of the photo, since the last digits of one depend on the number of threads."""
        design, statistics = self.design, self.studio.statistics
        units = [f"{value:.4g}" for value in (*statistics.mean.tolist(), *statistics.std.tolist())]
        choices = design.relative, design.face, design.aligned, self.studio.settings.parts, features.NAMES
        return hashlib.sha256(repr((inputs, choices, units)).encode()).hexdigest()[:12]
