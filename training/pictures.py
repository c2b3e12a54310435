"""A picture of a data set, on disk or in memory."""

import hashlib
import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from PIL import Image

from model.photo import SIDE, read_photo
from model.photo_files import PhotoError
from training.photo_sets import DataError


@dataclass(frozen=True)
class Picture:
    file: Path | bytes
    label: str = ""

    def data(self) -> bytes:
        return self.file.read_bytes() if isinstance(self.file, Path) else self.file

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data()).hexdigest()

    def photo(self, side: int = SIDE) -> Image.Image:
        try:
            return read_photo(self.data(), side)
        except PhotoError as error:
            name = self.file if isinstance(self.file, Path) else f"A picture of {self.label}"
            raise DataError(f"{name}: {error.code.replace('_', ' ')}") from error


def png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=0)
    return file.getvalue()
