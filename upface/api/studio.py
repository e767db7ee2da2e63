"""The Python interface: get a face from a seed or a photo, measure it, and keep it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, get_args

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from upface.api import stored_faces, trained
from upface.api.edits import LatentEdits, Original, Result
from upface.api.face import Face, Names
from upface.api.made_with import require_generator
from upface.api.measurement import Measurement, Units, by_name
from upface.api.paths import user_path
from upface.api.stimuli import StimulusSet, make_stimuli
from upface.api.stimulus import Design
from upface.api.units import of_model, statistics_for
from upface.config.configuration import settings_from, working_features
from upface.devices import pick_device
from upface.errors import UpfaceError
from upface.files import sha256
from upface.image_files import images_in
from upface.method import features
from upface.method.editors import PaperEditor
from upface.method.meter import Meter
from upface.method.statistics import raw_features
from upface.method.storage import load_model
from upface.networks import latents, parts, scorers
from upface.networks.latent_files import read_latent
from upface.networks.pictures import to_array
from upface.networks.protocols import Landmarker, Synthesis
from upface.photo import inversion, scenes
from upface.photo.alignment import Alignment
from upface.photo.canvas import Canvas
from upface.photo.finding import FaceFinder, FoundFace, choose_face, fills_frame
from upface.photo.origin import Origin
from upface.photo.reading import Photo, read_photo
from upface.photo.vetting import unseen_features
from upface.photo.writing import FACE_SUFFIX, check_destination
from upface.precise.donors import Donors, load_donors
from upface.precise.editor import PreciseEditor, Wish
from upface.precise.portrait import Portrait
from upface.weights import bundle

Picture = str | Path | Image.Image
TRUNCATION = 0.7


class Studio:
    """`editor` is "precise", "upface", "upface_3x", or the model.safetensors of any trained run.

    Further keywords are settings, as in params.yaml. `features` defaults to those of the working folder's.
    Each network is loaded when it is first needed.
    """

    def __init__(
        self, preset: str = "laptop", device: str = "auto", editor: str | Path = "precise", **settings: Any
    ) -> None:
        self.device = pick_device(device)
        if settings.get("features") is None:
            settings["features"] = working_features()
        self.settings = settings_from({"preset": preset}, settings)
        features.use(self.settings.features)
        for name, given in (("ffhq", self.settings.ffhq), ("generator", self.settings.generator)):
            if given and not user_path(given).exists():
                raise UpfaceError(f"Setting {name} names {given}, which does not exist.")
        self._passes = 3 if editor == "upface_3x" else 1
        path = None if editor == "precise" else trained.file_of(editor, preset)
        details = trained.details_of(path) if path else None
        if details:
            self.settings = trained.settings_of(details, settings)
        self._model = path if details and "architecture" in details else None
        self._editor = editor
        self.statistics = statistics_for(self.settings, details)
        self.unresolved = bundle.unresolved_by(self.settings)
        self._again = partial(Studio, preset, device, editor, **settings)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process loads networks of its own."""
        return self._again, ()

    def sample(self, seed: int, truncation: float = TRUNCATION) -> Face:
        """A generated face. A lower truncation gives a cleaner, more average one."""
        return self.from_latents(latents.from_seeds(self.meter.generator, [seed], truncation))

    def from_latents(self, codes: Tensor | str | Path) -> Face:
        """The generated face of [1, slots, width], or of a .npy, .npz or .pt file that holds W or W+."""
        if not isinstance(codes, Tensor):
            codes = read_latent(self.meter.generator, user_path(codes))
        codes = codes.to(self.device)
        return Face.of(self, Original(self._rendered(codes), Origin(generated=True), codes))

    def open(self, photo: Picture, face: int | None = None, aligned: bool = False) -> Face:
        """A face in a photo, ready to edit.

        `face` picks one of several, counting from 1 at the left. `aligned` keeps the picture's own frame.
        """
        read = _read(photo)
        alignment, others = self._alignment(read, face, aligned)
        neighbours = [alignment.to_frame(other.points.numpy()).astype(np.float32) for other in others]
        sources = () if isinstance(photo, Image.Image) else (user_path(photo).resolve(),)
        return self.from_canvas(Canvas(read.pixels, alignment), read.origin, neighbours, sources)

    def from_canvas(
        self, canvas: Canvas, origin: Origin, neighbours: Sequence[np.ndarray] = (), sources: tuple[Path, ...] = ()
    ) -> Face:
        portrait = Portrait(canvas, self._read_points, self._donors, neighbours)
        unseen = unseen_features(portrait.points, canvas.alignment, canvas.pixels.shape)
        return Face.of(self, Original(portrait, origin, None, sources, unseen))

    def find_faces(self, photo: Picture) -> list[Image.Image]:
        """Each face in a photo, aligned, in the order that `face` counts them."""
        pixels = _read(photo).pixels
        return [Image.fromarray(found.alignment.extract(pixels, 256)) for found in self._finder.search(pixels)]

    def measure(
        self,
        photo: Picture,
        face: int | None = None,
        align_like: Picture | None = None,
        aligned: bool = False,
        units: Units = "sigma",
    ) -> dict[str, float]:
        """The 23 features. To compare an edit with its original, give the original as `align_like`.

        A feature that is not in the picture is NaN. Pixels are those of the aligned 1024 px frame.
        """
        return self.measurement(photo, face, align_like, aligned, units).features

    def measurement(
        self,
        photo: Picture,
        face: int | None = None,
        align_like: Picture | None = None,
        aligned: bool = False,
        units: Units = "sigma",
    ) -> Measurement:
        """As `measure`, with the landmarks."""
        if units not in get_args(Units):
            raise UpfaceError(f"Units are sigma or pixels, not {units!r}.")
        read = _read(photo)
        original = read if align_like is None else _read(align_like)
        alignment, _ = self._alignment(original, face, aligned)
        if original is not read:
            scenes.require_same(read, original, alignment)
        points = torch.from_numpy(self._read_points(Canvas(read.pixels, alignment)))
        values = self.statistics.sigmas(points) if units == "sigma" else raw_features(points)
        unseen = unseen_features(points.numpy(), alignment, read.pixels.shape)
        return Measurement(by_name(values, unseen), alignment.to_photo(points.numpy()))

    def stimuli(
        self,
        photos: str | Path | Iterable[str | Path],
        vary: Mapping[str, Sequence[float]],
        output: str | Path,
        *,
        relative: bool = False,
        hold: Names = (),
        face: int | None = None,
        aligned: bool = False,
        force: bool = False,
        workers: int | None = 1,
    ) -> StimulusSet:
        """Fills a folder with each photo at every combination of the levels in `vary`. The same call resumes.

        `workers` is a number of processes, or None to choose one. For more than 1, a script needs the usual
        `if __name__ == "__main__":`.
        """
        given = [photos] if isinstance(photos, str | Path) else photos
        paths = [path for item in given for path in images_in(user_path(item))]
        design = Design(vary, relative, hold if isinstance(hold, str) else tuple(hold), face, aligned)
        return make_stimuli(self, paths, design, user_path(output), force, workers)

    def store(self, face: Face, path: str | Path, force: bool = False) -> None:
        """Write a .upface file from which editing can go on. That of a photo holds the whole original."""
        path = user_path(path)
        check_destination(path, face.source.sources, (FACE_SUFFIX,), force)
        stored_faces.write_face(face, self.settings, path)

    def restore(self, path: str | Path) -> Face:
        return stored_faces.read_face(self, user_path(path))

    def draw(self, original: Original, wish: Wish, feedback: bool) -> Result:
        if self._latent_edits:
            return self._latent_edits(original, wish, feedback)
        drawing = self._precise(original.portrait, wish, feedback)
        return Result(drawing, original.latents if drawing.moved is None else None)

    def holds_against(self, portrait: Portrait, wish: Wish, feature: int) -> np.ndarray:
        return np.zeros_like(wish.held) if self._model else self._precise.holds_against(portrait, wish, feature)

    @cached_property
    def editor_name(self) -> str:
        return f"{Path(self._editor).stem} {sha256(self._model)[:12]}" if self._model else "precise"

    @cached_property
    def meter(self) -> Meter:
        return Meter(parts.generator(self.settings, self.device), self._landmarker, self.statistics)

    @cached_property
    def draft(self) -> Synthesis:
        return parts.draft(self.meter.generator)

    @cached_property
    def _precise(self) -> PreciseEditor:
        return PreciseEditor(self.statistics)

    @cached_property
    def _latent_edits(self) -> LatentEdits | None:
        if not self._model:
            return None
        details = trained.details_of(self._model)
        require_generator(self._model, self.settings.parts.generator, details, self.settings)
        model, units = load_model(self._model, self.device), of_model(details)
        editor, untrained = PaperEditor(model, self._passes), features.missing_from(units.own)
        own_units = units.reordered(self.statistics)
        return LatentEdits(editor, own_units, untrained, self.meter, self.draft, self._rendered, self._inverted)

    @cached_property
    def _donors(self) -> Donors:
        return load_donors()

    @cached_property
    def _landmarker(self) -> Landmarker:
        return parts.landmarker(self.settings, self.device)

    @cached_property
    def _finder(self) -> FaceFinder:
        return FaceFinder()

    @torch.no_grad()
    def _read_points(self, canvas: Canvas) -> np.ndarray:
        return canvas.landmarks(self._landmarker, self.device)

    @torch.no_grad()
    def _rendered(self, codes: Tensor) -> Portrait:
        pixels = to_array(self.meter.generator.render(codes)[0])
        return Portrait(Canvas(pixels, Alignment.of_frame(len(pixels))), self._read_points, self._donors)

    def _inverted(self, portrait: Portrait) -> Tensor:
        frame = portrait.canvas.frame()[0].to(self.device)
        return inversion.invert(self.meter, self.draft, scorers.encoder(self.settings, self.device), frame)

    def _alignment(self, photo: Photo, face: int | None, aligned: bool) -> tuple[Alignment, list[FoundFace]]:
        """And the other faces. A picture keeps its own frame only if it is a render, or the caller says so."""
        faces, shape = self._finder.search(photo.pixels), photo.pixels.shape
        if aligned or (photo.origin.generated and shape[0].bit_count() == 1):  # a render's side is a power of two
            if framed := [found for found in faces if fills_frame(found, shape)]:
                chosen = choose_face(framed[:1], face, photo.name)
                return Alignment.of_frame(shape[0]), [found for found in faces if found is not chosen]
            if aligned and faces:
                raise UpfaceError(
                    f"{photo.name} is not aligned: that takes a square with the face where FFHQ has it. "
                    "Leave out --aligned."
                )
        chosen = choose_face(faces, face, photo.name)
        return chosen.alignment, [found for found in faces if found is not chosen]


def _read(photo: Picture) -> Photo:
    if isinstance(photo, Image.Image):
        return read_photo(photo, "the picture")
    return read_photo(user_path(photo), str(photo))
