"""The way of a photo. The page, the API and the CLI all go through `Pipeline.describe`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from app import phrasing
from app.description import Description, Note, Object
from app.loaded import loaded_once
from app.settings import Settings
from model.bundle import CAPTIONERS
from model.captioner import Captioner
from model.classifier import Certainty
from model.photo import read_photo
from model.sight import Observer, Sight
from model.stopwatch import stage
from model.translator import Translation, Translator

if TYPE_CHECKING:
    from app.reading import TextReader

log = logging.getLogger("opys")


class Pipeline:
    def __init__(self, settings: Settings, threads: int) -> None:
        self.settings, self._threads = settings, threads
        self._translator = Translator(settings.translator_bundle)
        self._observer = loaded_once(self._load_observer)
        self._reader = loaded_once(self._load_reader)
        self._observer(settings.model)

    def describe(
        self, data: bytes, model: str | None = None, beam: int | None = None, *, read: bool = False
    ) -> Description:
        """Raises PhotoError for a file that cannot be read."""
        model, photo = model or self.settings.model, read_photo(data)
        sight = self._observer(model).observe(photo, beam)
        caption, caption_en, certainty, notes = self._caption(sight)

        scene = photo if sight.scene and not read else None
        text, advice = self._read(data, scene, insist=read) if read or sight.has_text else ("", [])
        if sight.flaw:
            advice.insert(0, Note(sight.flaw))
        elif caption is None and not text:
            advice.insert(0, Note("unknown"))

        subject = phrasing.subject(caption, certainty, sight.guess)
        objects = tuple(Object(t.uk, t.en_bare, round(p, 2)) for t, p in sight.objects or ())
        return Description(
            caption=caption,
            caption_en=caption_en,
            certainty=certainty,
            confidence=sight.confidence and round(sight.confidence, 3),
            kind=sight.kind,
            objects=None if sight.objects is None else objects,
            text=text,
            notes=(*advice, *notes),
            spoken=phrasing.spoken(subject, text, advice, whole=read),
            model=Path(model).name,
        )

    def _caption(self, sight: Sight) -> tuple[str | None, str | None, Certainty, list[Note]]:
        if sight.declined:
            return None, None, "none", []
        if sight.scene is None:
            return *phrasing.name(sight), "sure" if sight.sure else "unsure", []
        with stage("translation"):
            translation, notes = translate(sight.scene, self._translator, self.settings)
        sure = sight.sure and not translation.doubtful
        return translation.text, sight.scene, "sure" if sure else "unsure", notes

    def _read(
        self, data: bytes, scene: Image.Image | None, *, insist: bool
    ) -> tuple[str, list[Note]]:
        """In a `scene`, only print that stands out. Most scenes that suggest print have none."""
        from app.reading import ReadingError

        try:
            with stage("reading"):
                if scene and not self._reader().stands_out(scene):
                    return "", []
                reading = self._reader().read(data, closely=insist)
        except ReadingError as error:
            log.warning("Cannot read text: %s", error)
            return "", [Note("no_reader")]
        if not reading.text:
            return "", [Note("no_text")] if insist else []
        return reading.text, [Note(f"text_{reading.move}")] if reading.move else []

    def _load_observer(self, model: str) -> Observer:
        # Ours say "birds" rather than a word that cannot be translated. A user's own bundle keeps
        # all its words.
        sayable = self._translator.vocabulary.numbers if model in CAPTIONERS else None
        return Observer(Captioner(model, self._threads, sayable))

    def _load_reader(self) -> "TextReader":
        from app.reading import TextReader  # a photo without text does not pay for this import

        return TextReader(self._threads)


def translate(
    english: str, offline: Translator, settings: Settings
) -> tuple[Translation, list[Note]]:
    if settings.translator == "offline" or not english.strip():
        return offline.translate(english), []
    from app.google_translation import translate_online

    if text := translate_online(english, settings.online_seconds):
        return Translation(text), []
    return offline.translate(english), [Note("offline_translation")]
