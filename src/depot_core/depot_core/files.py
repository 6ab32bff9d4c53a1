"""Reading and writing files, with faults that name the file."""

from __future__ import annotations

import contextlib
import os
import uuid
from pathlib import Path
from typing import BinaryIO, Iterator

import cv2
import yaml

from depot_core.arrays import Array
from depot_core.errors import CalibrationError, DepotError, FrameError


def read_yaml(path: str | Path, fault: type[DepotError]) -> object:
    """The content of a YAML file. Raises `fault` if it cannot be read."""
    try:
        with Path(path).open("rb") as stream:
            return yaml.safe_load(stream)
    except OSError as error:
        raise fault(f"cannot read {path}: {error.strerror}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise fault(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error


@contextlib.contextmanager
def naming_input(path: str | Path) -> Iterator[None]:
    """Faults in reading a frame from this file begin with its path."""
    try:
        yield
    except OSError as error:
        raise FrameError(f"{path}: cannot read the file: {error.strerror}") from error
    except (CalibrationError, FrameError) as error:
        raise type(error)(f"{path}: {error}") from error


@contextlib.contextmanager
def written_whole(path: str | Path) -> Iterator[BinaryIO]:
    """A stream to a file, and its folders. A reader sees all of it or what was there before."""
    path = Path(path)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except BrokenPipeError:
        raise  # Standard output's, met while the file was open.
    except OSError as error:
        raise DepotError(f"cannot write {path}: {error.strerror}") from error


def write_atomically(path: str | Path, data: bytes) -> None:
    with written_whole(path) as stream:
        stream.write(data)


def write_image(path: str | Path, image: Array) -> None:
    """Save a BGR or one-channel image in the format that the path's suffix names."""
    try:
        _, encoded = cv2.imencode(Path(path).suffix, image)
    except cv2.error as error:
        raise DepotError(f"cannot write {path}: {error.err}") from error
    write_atomically(path, encoded.tobytes())
