"""Looks at a photo and decides what may be said: a scene, a thing, a broader name, or nothing."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from model import evidence, exposure, objects, picture_kind
from model.bundle import named_in_errors
from model.captioner import Captioner
from model.evidence import Calibration, Evidence, Examiner
from model.exposure import Flaw
from model.naming import Naming, Thing, softmax
from model.picture_kind import Kind

# Chances of being right about the main subject. docs/trust.md shows them on the dev photos.
SURE = 0.88  # fewer than one in twenty of the dev close-ups is then sure and wrong
FIRM = 0.85  # a name this likely needs no broader one
SCENE_BONUS = 0.2  # a scene says more than a name, so it may be this much less certain
WORTH_SAYING = 0.4
LIKELY = 0.65
OBJECT_PRESENT = 0.7
COLOUR_SHARE = 0.6


@dataclass(frozen=True)
class Sight:
    """With neither `scene` nor `thing`, only the kind of picture is named."""

    scene: str | None = None
    thing: Thing | None = None
    guess: Thing | None = None  # what `thing`, a broader name, probably is
    colour: str | None = None
    declined: bool = False
    flaw: Flaw | None = None
    has_text: bool = False
    # These three are None for a captioner without a calibration.
    confidence: float | None = None
    kind: Kind | None = None
    objects: tuple[tuple[Thing, float], ...] | None = None

    @property
    def sure(self) -> bool:
        return (self.confidence or 0) >= SURE and not self.flaw


class Observer:
    def __init__(self, captioner: Captioner) -> None:
        self._captioner, self._examiner = captioner, None
        with named_in_errors(captioner.folder, "captioner"):
            if (captioner.folder / evidence.FILE).exists():
                self._examiner = Examiner(captioner, Calibration.load(captioner.folder))

    def observe(self, photo: Image.Image, beam: int | None) -> Sight:
        light, examiner = exposure.measure(photo), self._examiner
        nothing = Sight(confidence=0, kind="photo", objects=()) if examiner else Sight()
        if flaw := light.hopeless():
            return replace(nothing, declined=True, flaw=flaw)
        features = self._captioner.encoder(photo)
        if examiner is None:
            return Sight(scene=self._captioner.captions(features, beam)[0].text, flaw=light.poor())

        found = examiner.examine(features, light, beam)
        kind = picture_kind.kind(found.naming, light)
        if kind == "photo" and (flaw := picture_kind.unrecognisable(found.naming, light)):
            return replace(nothing, declined=True, flaw=flaw)
        scene, thing, broader = examiner.chances(found)
        if kind == "drawing" and not light.digital and scene >= LIKELY:
            kind = "photo"  # bright costumes and painted walls lean that way
        sight = _subject(found, kind, scene, thing, broader)
        if not (sight.scene or sight.thing or light.digital):  # only the kind, on weak evidence
            sight = replace(sight, confidence=min(sight.confidence or 0, LIKELY))
        return replace(
            sight,
            kind=kind,
            flaw=light.poor() if kind in ("photo", "document") else None,
            objects=_objects(sight, found, examiner),
            has_text=kind not in ("photo", "drawing") or picture_kind.has_print(found.naming),
        )


def _subject(found: Evidence, kind: Kind, scene: float, thing: float, broader: float) -> Sight:
    naming = found.naming
    named, chance = naming.thing, thing
    if thing < FIRM and (broader >= FIRM or broader > thing + 0.25):
        named, chance = naming.broader, broader

    if kind in ("screenshot", "chart") or (kind == "drawing" and chance < FIRM):
        return Sight(confidence=_leader(naming, "kind")[1])
    if kind == "document" and chance < WORTH_SAYING:
        return Sight(confidence=WORTH_SAYING)
    if (
        kind == "photo"
        and not picture_kind.is_no_scene(naming)
        and scene >= max(WORTH_SAYING, chance - SCENE_BONUS)
    ):
        return Sight(scene=found.caption.text, confidence=scene)
    if chance < WORTH_SAYING:
        return Sight(declined=True, confidence=0)
    colour, share = _leader(naming, "colour")
    worn = named.group == "clothes" and share >= COLOUR_SHARE
    likely = thing >= LIKELY and naming.thing.broader == named.en and kind != "drawing"
    guess = naming.thing if likely and naming.thing.uk != named.uk else None
    return Sight(thing=named, guess=guess, colour=colour if worn else None, confidence=chance)


def _leader(naming: Naming, group: str) -> tuple[str, float]:
    """A group's likeliest label, and its share of the group's softmax."""
    likeness, labels = zip(*naming.best(group), strict=True)
    return labels[0], float(softmax(np.array(likeness))[0])


def _objects(sight: Sight, found: Evidence, examiner: Examiner) -> tuple[tuple[Thing, float], ...]:
    """The detector of COCO's objects is believed only on photos like COCO's: scenes."""
    if sight.scene is None:
        return ((sight.thing, sight.confidence or 0),) if sight.thing else ()
    namer = examiner.namer
    present = [
        (namer.things[namer.rows[objects.kinds()[name]]], chance)
        for name, chance in found.presence.items()
        if chance >= OBJECT_PRESENT
    ]
    return tuple(sorted(present, key=lambda pair: -pair[1]))
