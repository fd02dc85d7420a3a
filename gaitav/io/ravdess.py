"""RAVDESS, by its file names: `modality-channel-emotion-intensity-statement-repetition-actor`."""

from collections import defaultdict
from pathlib import Path

from gaitav.errors import GaitavError
from gaitav.io.audio_visual_files import Source, matching_files

__all__ = ["list_ravdess"]

# Channel 01 is speech; song is left out.
_NAME = (
    r"(?P<modality>0[123])-(?P<take>01-\d\d-\d\d-(?P<statement>0[12])-\d\d-(?P<actor>\d\d))"
    r"\.(?:wav|flac|mp3|m4a|ogg|mp4|mov|mkv|avi)"
)
_VIDEO_WITH_SOUND, _VIDEO_ONLY, _AUDIO_ONLY = "01", "02", "03"


def list_ravdess(folder: Path) -> list[Source]:
    """The spoken takes, each once, however many modalities or copies of it there are.

    The first statement is the training session and the second the other. Odd actors are male.
    """
    takes: dict[Source, dict[str, Path]] = defaultdict(dict)
    for path, name in matching_files(folder, _NAME):
        session = "train" if name["statement"] == "01" else "test"
        take = Source(name["take"], name["actor"], int(name["actor"]) % 2 == 1, session)
        takes[take].setdefault(name["modality"], path)
    if not takes:
        raise GaitavError(f"{folder}: no RAVDESS speech, such as 03-01-01-01-01-01-01.wav, in it or below it")
    return [
        take._replace(
            audio=files.get(_AUDIO_ONLY), video=files.get(_VIDEO_WITH_SOUND, files.get(_VIDEO_ONLY))
        )
        for take, files in sorted(takes.items())
    ]
