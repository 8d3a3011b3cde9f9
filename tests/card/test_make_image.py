"""Only its refusals: `make image-test` builds an image and boots it."""

import lzma
import os
import subprocess

import pytest

from benchmarks.scenes import ROOT
from tests.support import program


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (None, "make image BASE="),
        (b"<html>Not found</html>", "not a card image"),
        (lzma.compress(bytes(1 << 20))[:-30], "download it again"),
    ],
    ids=["absent", "a web page", "cut short"],
)
def test_a_wrong_base_is_refused_and_the_last_image_is_kept(tmp_path, content, advice):
    program("mcopy", "mtools"), program("sfdisk", "fdisk")
    if os.getuid():
        pytest.skip("needs root, as building an image does")
    if content:
        (tmp_path / "base image.xz").write_bytes(content)
    (out := tmp_path / "out.img").write_text("the last image")
    command = [ROOT / "systemd/card/make-image", "base image.xz", out]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, advice in result.stderr.splitlines()[-1]) == (2, True), result.stderr
    assert [path.read_text() for path in tmp_path.glob("out*")] == ["the last image"]
