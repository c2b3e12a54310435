"""Is it a photo at all, is there anything to see, and is there print to read?

The margins are differences of cosines. They were chosen on COCO val, the dev close-ups, the
VizWiz sample and rendered pages.
"""

from typing import Literal, cast

from model.exposure import Exposure, Flaw
from model.naming import Naming

Kind = Literal["photo", "document", "screenshot", "drawing", "chart"]

NO_SCENE = ("paper", "label", "screen", "medicine", "money")
WORDY = (*NO_SCENE, "package", "toiletry")


def kind(naming: Naming, exposure: Exposure) -> Kind:
    likeness, best = naming.best("kind")[0]
    lead, named = likeness - naming.prompts["kind", "photo"], likeness - naming.likeness
    digital, wordy = exposure.digital, _wordy(naming)
    match best:
        case "screenshot" if (digital and wordy) or (lead > 0.05 and exposure.flatness > 0.45):
            return "screenshot"
        case "document" if wordy and (digital or (lead > 0.02 and named > -0.03)):
            return "document"
        case "chart" if lead > 0.01 and named > -0.02:
            return "chart"
        case "drawing" if lead > 0.01 and named > (-0.05 if digital else -0.02):
            return "drawing"
    return "photo"


def unrecognisable(naming: Naming, exposure: Exposure) -> Flaw | None:
    """The flaw, if its description fits better than any thing's; soft edges count against."""
    likeness, flaw = naming.best("flaw")[0]
    if likeness - naming.likeness + 0.12 * (0.25 - exposure.sharpness) <= 0:
        return None
    if exposure.mean < 30:
        return "dark"
    return "bright" if exposure.clipped > 0.4 else cast(Flaw, flaw)


def has_print(naming: Naming) -> bool:
    return _wordy(naming) or naming.prompts["print", "print"] - naming.likeness > -0.047


def is_no_scene(naming: Naming) -> bool:
    """A page or a screen, whatever is pictured on it; or what is too risky to be mistaken."""
    return sum(naming.groups[group] for group in NO_SCENE) > 0.8


def _wordy(naming: Naming) -> bool:
    return sum(naming.groups[group] for group in WORDY) > 0.5
