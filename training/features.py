"""Encoder features of training photos, cached by content so that any run can resume."""

import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from tqdm import tqdm

from model.encoders import Encoder, graph_path
from model.graph import Array, cores
from model.hub import cache_folder
from training.pictures import Picture


def extract(encoder_name: str, photos: Sequence[Picture]) -> list[Array]:
    """Float16 features for each photo, made by the code that serves."""
    encoder = Encoder(encoder_name, threads=1)
    folder = cache_folder() / "features" / graph_path(encoder_name).stem
    folder.mkdir(parents=True, exist_ok=True)

    def features(photo: Picture) -> Array:
        path = folder / f"{photo.digest}.npy"
        if not path.exists():
            found = encoder(photo.photo())
            partial = folder / f"{uuid.uuid4()}.partial.npy"
            np.save(partial, found.astype(np.float16))
            partial.replace(path)
        return np.asarray(np.load(path))

    with ThreadPoolExecutor(cores()) as pool:
        return list(tqdm(pool.map(features, photos), "Features", len(photos), unit="photo"))
