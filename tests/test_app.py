"""The app in a real browser."""

import shutil
import socket
import subprocess
import time

import numpy as np
import pytest
import requests
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from support import commands

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
]
PATIENCE = 90_000

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")


@pytest.fixture
def server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (scratch := tmp_path / "tmp").mkdir()
    command = ["upface", "app", "--no-browser", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, env=commands.environment(TMPDIR=str(scratch))) as process:
        try:
            for _ in range(240):
                assert process.poll() is None
                try:
                    requests.get(f"http://127.0.0.1:{port}", timeout=30)
                    break
                except requests.ConnectionError:
                    time.sleep(0.5)
            yield f"http://127.0.0.1:{port}", process, scratch
        finally:
            process.kill()


class Tab:
    def __init__(self, context, address):
        self.page = context.new_page()
        self.page.goto(address)
        self.picture = self.page.locator("#picture img")
        expect(self.picture).to_be_visible()

    def number(self, name):
        return self.page.locator(f"#{name} input[type=number]")

    def drag(self, name, share):
        slider = self.page.locator(f"#{name} input[type=range]")
        slider.click(position={"x": slider.bounding_box()["width"] * share, "y": 4})

    def click(self, label):
        self.page.get_by_role("button", name=label, exact=True).click()

    def upload(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.click("Open photo or face")
        chooser.value.set_files(path)

    def download(self, label, path):
        with self.page.expect_download() as download:
            self.click(label)
        download.value.save_as(path)
        return path


def test_slide_upload_undo_and_download(server, couple, tmp_path):
    address, process, scratch = server
    couple.save(tmp_path / "couple.png")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS).new_context(
            viewport={"width": 1400, "height": 1000}
        )
        context.set_default_timeout(PATIENCE)
        outside = []
        context.route(
            lambda url: not url.startswith(address), lambda route: (outside.append(route.request.url), route.abort())
        )
        tab, other = Tab(context, address), Tab(context, address)
        picture, nose = tab.picture.get_attribute("src"), tab.number("nose_width").input_value()

        tab.drag("mouth_width", 0.2)
        expect(tab.number("nose_width")).not_to_have_value(nose)
        expect(tab.picture).not_to_have_attribute("src", picture)
        assert float(tab.number("mouth_width").input_value()) < -1.3
        assert float(tab.number("nose_width").input_value()) < float(nose)
        edited, untouched = (np.asarray(Image.open(t.download("Download", tmp_path / "a.png"))) for t in (tab, other))
        assert (edited != untouched).any()

        kept, narrow = tab.download("Save face", tmp_path / "kept.upface"), tab.number("nose_width").input_value()
        tab.click("Undo")
        expect(tab.number("nose_width")).to_have_value(nose)
        other.upload(kept)
        expect(other.number("nose_width")).to_have_value(narrow)

        tab.upload(tmp_path / "couple.png")
        expect(tab.page.locator("#choices img")).to_have_count(2)
        jaw = tab.number("jaw_width").input_value()
        tab.page.locator("#choices img").nth(1).click()
        expect(tab.number("jaw_width")).not_to_have_value(jaw)
        picture = tab.picture.get_attribute("src")
        tab.number("eyebrow_height").fill("1.5")
        jaw = tab.number("jaw_width").input_value()
        tab.number("eyebrow_height").press("Enter")
        expect(tab.picture).not_to_have_attribute("src", picture)
        expect(tab.number("jaw_width")).not_to_have_value(jaw)
        changed = np.asarray(Image.open(tab.download("Download", tmp_path / "b.png"))) != np.asarray(couple)
        assert changed[:, 500:].any()
        assert not changed[:, :500].any()

    assert outside == []
    assert list(scratch.rglob("couple.png"))
    process.terminate()
    process.wait(60)
    assert not list(scratch.glob("upface-app-*"))
