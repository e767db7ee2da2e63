"""The command that makes a stimulus set."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from upface.cli import printing
from upface.cli.options import (
    Aligned,
    Device,
    EditorName,
    FaceNumber,
    Force,
    Hold,
    Preset,
    names_in,
    path_argument,
    path_option,
)
from upface.errors import UpfaceError
from upface.method import features


def stimuli(
    images: Annotated[list[Path], path_argument("IMAGE...", help="Photos, or folders of them.")],
    vary: Annotated[list[str], Option(metavar="NAME=A,B,...", help="A feature and its levels. Repeatable.")],
    output: Annotated[Path, path_option("--output", "-o", help="The folder to fill.")],
    relative: Annotated[bool, Option("--relative", help="Levels are changes from each photo's own value.")] = False,
    hold: Hold = None,
    face: FaceNumber = None,
    aligned: Aligned = False,
    force: Force = False,
    workers: Annotated[
        int | None, Option(min=1, help="Processes. By default one for each core, up to 4, if the set is large.")
    ] = None,
    editor: EditorName = "precise",
    preset: Preset = "laptop",
    device: Device = "auto",
) -> None:
    """Make every photo at every combination of levels, with a manifest. The same command resumes."""
    levels, held = _levels(vary), names_in(hold)
    from upface.api.studio import Studio

    made = Studio(preset, device, editor).stimuli(
        images, levels, output, relative=relative, hold=held, face=face, aligned=aligned, force=force, workers=workers
    )
    missed = [row for row in made.rows if row["missed"]]
    for row in missed:
        printing.warn(f"{output / row['file']}: missed {row['missed']}.")
    if made.rows:
        print(
            f"{len(made.rows)} pictures, {len(missed)} with a missed target, are listed in {output / 'manifest.csv'}."
        )
    if made.failed:
        raise Exit(1)


def _levels(texts: list[str]) -> dict[str, list[float]]:
    levels: dict[str, list[float]] = {}
    for text in texts:
        name, _, numbers = (part.strip() for part in text.partition("="))
        features.index_of(name)
        if name in levels:
            raise UpfaceError(f"{name} is given twice.")
        try:
            levels[name] = [float(number) for number in numbers.split(",")]
        except ValueError:
            raise UpfaceError(f"Cannot read {text!r}. Write it like {name}=-1.5,0,1.5, with decimal points.") from None
    return levels
