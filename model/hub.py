"""Files of pretrained models, and the folder where prepared ones are kept."""

import os
import zlib
from pathlib import Path

import platformdirs


class ModelError(RuntimeError):
    """A model cannot be had or opened. The message says why, and what to do."""


def hub_file(repo: str, revision: str, name: str) -> Path:
    """From the folder `$OPYS_HUB_DIR/<repo>` if that is set, or else from the model hub."""
    if folder := os.environ.get("OPYS_HUB_DIR"):
        return Path(folder, repo, name)
    from huggingface_hub import hf_hub_download  # slow to import; only a first start needs it

    return Path(hf_hub_download(repo, name, revision=revision, token=False))


def checksum(path: Path) -> str:
    """CRC-32: enough against damage, and quick enough for each start."""
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            value = zlib.crc32(block, value)
    return f"{value:08x}"


def cache_folder() -> Path:
    return Path(os.environ.get("OPYS_CACHE_DIR") or platformdirs.user_cache_path("opys"))
