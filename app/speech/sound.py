"""What a voice makes, and how it becomes a file at an even loudness and the asked rate."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import av
import numpy as np

from app.wording import Phrase, say
from model.graph import Array

AudioType = Literal["audio/mpeg", "audio/wav"]
CODECS = {"audio/mpeg": ("mp3", "libmp3lame"), "audio/wav": ("wav", "pcm_s16le")}
SAMPLE_RATE = 24000
LOUDNESS = 0.1  # the RMS of speech between its pauses: −20 dBFS
PEAK = 0.95


class VoiceError(RuntimeError):
    """A voice could not speak. The message names the cause, and never holds the text."""

    def __init__(self, fault: str, **fields: object) -> None:
        self.cause = Phrase(f"voice_fault.{fault}", fields)
        super().__init__(say(self.cause.key, "en", **fields))


@dataclass(frozen=True)
class Sound:
    samples: Array  # mono float32
    sample_rate: int
    rate: float = 1  # how fast the voice has already spoken


# (text, the wanted rate) → speech, as near to that rate as the voice goes
Voice = Callable[[str, float], Sound]


def decode(file: bytes, rate: float = 1) -> Sound:
    mono = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    try:
        with av.open(io.BytesIO(file), "r") as source:
            frames = [
                out for frame in (*source.decode(audio=0), None) for out in mono.resample(frame)
            ]
        return Sound(np.concatenate([frame.to_ndarray()[0] for frame in frames]), SAMPLE_RATE, rate)
    except (av.FFmpegError, ValueError, IndexError) as error:
        raise VoiceError("no_audio") from error


def encode(sound: Sound, rate: float, audio_type: AudioType) -> bytes:
    frame = av.AudioFrame.from_ndarray(_levelled(sound.samples)[None], "flt", "mono")
    frame.sample_rate, frame.pts = sound.sample_rate, 0
    container, codec = CODECS[audio_type]
    file = io.BytesIO()
    with av.open(file, "w", container) as target:
        stream = target.add_stream(codec, SAMPLE_RATE, layout="mono", bit_rate=48000)
        assert isinstance(stream, av.AudioStream)
        for part in (*_stretched(frame, rate / sound.rate), None):
            target.mux(stream.encode(part))
    return file.getvalue()


def _levelled(samples: Array) -> Array:
    windows = np.pad(samples, (0, -len(samples) % 512)).reshape(-1, 512)
    power = (windows**2).mean(axis=1)
    if power.max() < 1e-8:
        return samples
    loudness = np.sqrt(power[power > power.max() / 1000].mean())
    return np.asarray(samples * min(LOUDNESS / loudness, PEAK / np.abs(samples).max()), np.float32)


def _stretched(frame: av.AudioFrame, tempo: float) -> list[av.AudioFrame]:
    """Faster or slower at the same pitch."""
    if tempo == 1:
        return [frame]
    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=frame.sample_rate, format="flt", layout="mono")
    graph.link_nodes(source, graph.add("atempo", str(tempo)), graph.add("abuffersink")).configure()
    graph.push(frame)
    graph.push(None)
    frames = []
    try:
        while isinstance(part := graph.pull(), av.AudioFrame):
            frames.append(part)
    except av.EOFError:
        pass
    return frames
