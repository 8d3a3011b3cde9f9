"""Writes that a power cut leaves whole, and that spare the card when nothing has changed."""

import os
import secrets
from pathlib import Path


def put(path: Path, content: bytes | None, mode: int = 0o644) -> None:
    """`None` removes the file. It belongs to the owner of its folder."""
    if content == (path.read_bytes() if path.exists() else None):
        return
    if content is None:
        path.unlink()
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        folder, unfinished = path.parent.stat(), path.with_name(f".{secrets.token_hex(4)}")
        with open(unfinished, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if folder.st_uid != os.getuid():
                os.fchown(file.fileno(), folder.st_uid, folder.st_gid)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
            unfinished.replace(path)
            os.fsync(file.fileno())  # on FAT the new name is of an empty file until this
    _sync(path.parent)


def put_and_wipe(path: Path, content: bytes | None) -> None:
    """Also zeroes the old content where it lay, which a file system would leave for any undelete tool."""
    with path.open("r+b") as old:
        size = os.fstat(old.fileno()).st_size
        put(path, content)
        if not os.fstat(old.fileno()).st_nlink:
            old.write(bytes(size))
            old.flush()
            os.fsync(old.fileno())


def link(path: Path, target: Path) -> None:
    (unfinished := path.with_suffix(".new")).unlink(missing_ok=True)
    unfinished.symlink_to(target)
    unfinished.replace(path)
    _sync(path.parent)


def _sync(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
