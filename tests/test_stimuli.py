"""Stimulus sets, from the command line and from Python."""

import os

import pandas as pd
import pytest
import torch
from PIL import Image

from upface import UpfaceError
from upface.api.face import Face
from upface.api.workers import mapped

COMMAND = "stimuli in --vary jaw_width=-1,1 --vary nose_width=0.5 --hold all -o set"


@pytest.fixture
def photos(tmp_path, portrait):
    (tmp_path / "in").mkdir()
    portrait.save(tmp_path / "in/=a.png")
    return tmp_path / "in"


def test_the_manifest_says_what_the_files_hold(upface, studio, photos, tmp_path):
    Image.new("RGB", (300, 300)).save(photos / "blank.png")
    result = upface(COMMAND)
    assert (result.code, "No face found in in/blank.png" in result.err) == (1, True)
    manifest = pd.read_csv("set/manifest.csv")
    assert manifest["file"].tolist() == [f"./=a_jaw_width{level}_nose_width+0.5.png" for level in ("-1", "+1")]
    assert manifest["missed"].isna().all()
    for row in manifest.to_dict("records"):
        measured = studio.measure(tmp_path / "set" / row["file"], align_like=row["source"])
        assert measured == pytest.approx({name: row[name] for name in measured}, abs=1e-3)
        assert (measured["jaw_width"], measured["nose_width"]) == pytest.approx(
            (row["jaw_width_target"], 0.5), abs=0.25
        )
    assert Image.open("set/contact_sheet.jpg").width > 400


def test_a_second_run_makes_only_what_is_missing_or_changed(studio, photos, portrait, tmp_path, monkeypatch):
    def make():
        return studio.stimuli(photos, {"nose_width": [-1, 0, 9]}, tmp_path / "set", relative=True).rows

    def counted(face, path, force):
        if len(saved) == stop_after:
            raise KeyboardInterrupt
        saved.append(path.name)
        save(face, path, force)

    save, saved, stop_after = Face.save, [], 2
    monkeypatch.setattr(Face, "save", counted)
    with pytest.raises(KeyboardInterrupt):
        make()
    stop_after = None
    rows = make()
    assert len(saved) == 3
    assert [row["missed"] for row in rows] == ["", "", "nose_width"]
    assert Image.open(tmp_path / "set" / rows[1]["file"]).tobytes() == portrait.tobytes()
    assert (make(), len(saved)) == (rows, 3)
    portrait.rotate(3).save(photos / "=a.png")
    assert make() != rows
    assert len(saved) == 6


def test_workers_make_the_same_set_and_either_way_resumes_the_other(studio, photos, portrait, tmp_path):
    def make(name, workers):
        return studio.stimuli(photos, {"nose_width": [-1, 1]}, tmp_path / name, relative=True, workers=workers)

    def written(name):
        return {path.name: path.stat().st_mtime_ns for path in (tmp_path / name).glob("*.png")}

    Image.new("RGB", (300, 300)).save(photos / "blank.png")
    portrait.rotate(3).save(photos / "tilted.png")
    alone, shared = make("alone", 1), make("shared", 2)
    assert list(shared.failed) == [photos / "blank.png"]
    assert (shared.failed, len(shared.rows)) == (alone.failed, 4)
    for one, other in zip(alone.rows, shared.rows, strict=True):
        assert one | {"sha256": ""} == pytest.approx(other | {"sha256": ""}, abs=0.05)
    before, threads = written("shared"), torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        assert make("shared", 1).rows == shared.rows
    finally:
        torch.set_num_threads(threads)
    assert written("shared") == before


def test_a_worker_that_dies_is_an_error_and_not_a_hang():
    with pytest.raises(UpfaceError, match="--workers 1"), mapped(os._exit, [1, 1], 2, 1) as results:
        list(results)


@pytest.mark.parametrize("name", ["manifest.csv", "contact_sheet.jpg", "=a_nose_width+1.png"])
def test_the_users_files_survive(upface, photos, tmp_path, name):
    (tmp_path / "set").mkdir()
    (tmp_path / "set" / name).write_text("mine")
    result = upface("stimuli in --vary nose_width=1 -o set")
    assert "--force" in f"{result.code}{result.err}"
    assert (tmp_path / "set" / name).read_text() == "mine"
    assert upface("stimuli in --vary nose_width=1 -o set --force").code == 0


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({}, "Nothing to vary"),
        ({"jaw_width": [1, 1.0]}, "different numbers"),
        ({"jaw": [1]}, "Unknown feature"),
        ({name: range(7) for name in ("jaw_width", "nose_width", "eye_width", "chin_width")}, "2401 pictures"),
    ],
)
def test_a_bad_design_is_refused_before_any_work(studio, photos, tmp_path, vary, message):
    with pytest.raises(UpfaceError, match=message):
        studio.stimuli(photos, vary, tmp_path / "set")
    assert not (tmp_path / "set").exists()
