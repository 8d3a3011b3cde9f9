import itertools
import socket
import stat
import threading
from contextlib import closing

import numpy as np
import pytest

from roadtally.cameras.frame import Frame
from roadtally.device import peek
from roadtally.device.peek import SOCKET, Peek, Peephole
from tests.support import wait_for

PICTURE = np.random.default_rng(0).integers(0, 256, (480, 700, 3), np.uint8)[:, :640]  # padded, like a Pi's


@pytest.fixture
def peephole(tmp_path):
    with closing(Peephole(tmp_path)) as opened:
        yield opened


def glimpse_while_fed(viewer, peephole):
    glimpses, numbers = [], itertools.count()
    threading.Thread(target=lambda: glimpses.append(viewer.glimpse()), daemon=True).start()
    wait_for(lambda: peephole.see(Frame.of(PICTURE, next(numbers) / 10), []) or glimpses)
    return glimpses[0]


def connect(folder):
    viewer = Peek.at(folder)
    assert viewer.glimpse().frame is None
    return viewer


def test_a_viewer_gets_the_exact_picture_and_all_that_happened_in_between(peephole, tmp_path):
    with closing(connect(tmp_path)) as viewer:
        for _ in range(5):
            peephole.see(Frame.of(PICTURE, 0), [])
        peephole.see(None, [{"class": "van"}])
        glimpse = glimpse_while_fed(viewer, peephole)
    assert np.array_equal(glimpse.frame.picture, PICTURE)
    assert glimpse.events == [{"class": "van"}]
    assert glimpse.frames == 5 + round(glimpse.frame.offset_s * 10) + 1 < glimpse.ticks


def test_no_pixels_are_fetched_until_a_viewer_asks(peephole, tmp_path):
    frame = Frame(0, lambda: pytest.fail("fetched"))
    peephole.see(frame, [])
    with closing(connect(tmp_path)):
        peephole.see(frame, [])


def test_a_viewer_that_never_reads_holds_up_neither_the_node_nor_another_viewer(peephole, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as stalled, closing(connect(tmp_path)) as viewer:
        stalled.connect(SOCKET)
        stalled.sendall(b"?" * 100)
        for _ in range(5):
            assert glimpse_while_fed(viewer, peephole).frame


def test_the_socket_is_its_owners_alone_at_any_depth_and_goes_with_the_node(tmp_path):
    folder = tmp_path / ("long" * 40)
    with closing(Peephole(folder)):
        assert stat.S_IMODE((folder / SOCKET).stat().st_mode) == 0o600
        viewer = connect(folder)
    with closing(viewer), pytest.raises(ConnectionError):
        viewer.glimpse()
    assert list(folder.iterdir()) == []
    assert Peek.at(folder) is None


def test_a_dead_nodes_socket_is_replaced_and_a_live_ones_is_not(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(SOCKET)
    assert Peek.at(tmp_path) is None
    with closing(Peephole(tmp_path)) as first:
        Peephole(tmp_path).close()
        assert "another node" in caplog.text
        with closing(connect(tmp_path)) as viewer:
            assert glimpse_while_fed(viewer, first).frame


def test_a_folder_that_cannot_be_written_stops_nothing_and_is_tried_again(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(peek, "RETRY_S", 0.02)
    (folder := tmp_path / "state").touch()
    with closing(Peephole(folder)) as peephole:
        peephole.see(Frame.of(PICTURE, 0), [])
        assert "cannot see this node's camera" in caplog.text
        folder.unlink()
        wait_for(lambda: Peek.at(folder)).close()
