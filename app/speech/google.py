"""Google Translate's voice. gTTS writes the requests; we send them, as it never verifies TLS."""

import base64
import re

import numpy as np
import requests
from gtts import gTTS

from app.deadline import within
from app.speech.sound import SAMPLE_RATE, Sound, VoiceError, decode

URL = "https://translate.google.com/_/TranslateWebserverUi/data/batchexecute"
AUDIO = re.compile(gTTS.GOOGLE_TTS_RPC + r'","\[\\"([\w+/=]+)\\"]')


def speak(seconds: float, text: str, rate: float) -> Sound:
    try:
        bodies = gTTS(text, lang="uk", lang_check=False).get_bodies()  # one for 100 characters
        parts = within(seconds * len(bodies), lambda: [_fetch(body, seconds) for body in bodies])
    except requests.HTTPError as error:
        raise VoiceError("failed", engine="Google", status=error.response.status_code) from error
    except (requests.RequestException, TimeoutError, AssertionError) as error:
        raise VoiceError("unreachable", engine=f"Google ({type(error).__name__})") from error
    return Sound(np.concatenate([decode(part).samples for part in parts]), SAMPLE_RATE)


def _fetch(body: str, seconds: float) -> bytes:
    response = requests.post(URL, body, headers=gTTS.GOOGLE_TTS_HEADERS, timeout=seconds)
    response.raise_for_status()
    found = AUDIO.search(response.text)
    if not found:
        raise VoiceError("no_audio")
    return base64.b64decode(found[1] + "==")
