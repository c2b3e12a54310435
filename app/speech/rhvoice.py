"""RHVoice's Ukrainian voices, through its own program."""

import re
import shutil
import subprocess
from functools import cache

from app.speech.sound import Sound, VoiceError, decode

PROGRAM = "RHVoice-test"
NAMES = ("volodymyr", "anatol", "marianna", "natalia")
ENGLISH = "bdl"  # reads the Latin words
SLOWEST, FASTEST = 50, 200  # percent; RHVoice goes no further
PACE = 88  # percent at our rate 1: on dev captions, Whisper mishears a quarter less than at 100


def installed() -> bool:
    return shutil.which(PROGRAM) is not None


def speak(name: str, text: str, rate: float) -> Sound:
    if re.search("[A-Za-z]", text):
        _check(name)
    return _run(name, text, rate)


@cache
def _check(name: str) -> None:
    """Without the Ukrainian voice, the program would read only the Latin words, and succeed."""
    _run(name, "Так", 1)


def _run(name: str, text: str, rate: float) -> Sound:
    percent = min(max(round(PACE * rate), SLOWEST), FASTEST)
    command = [
        PROGRAM,
        "-p",
        f"{name}+{ENGLISH}",
        "-q",
        "max",
        "-r",
        str(percent),
        "-o",
        "/dev/stdout",
    ]
    try:
        # The text goes in on stdin and without --ssml, so it is never an option or markup.
        done = subprocess.run(
            command,
            input=text.encode(),
            capture_output=True,
            check=True,
            timeout=5 + len(text) / 50,
        )
    except FileNotFoundError as error:
        raise VoiceError("not_installed", engine="RHVoice") from error
    except subprocess.TimeoutExpired as error:
        raise VoiceError("late", engine="RHVoice") from error
    except subprocess.CalledProcessError as error:
        raise VoiceError("failed", engine="RHVoice", status=error.returncode) from error
    return decode(done.stdout, percent / PACE)
