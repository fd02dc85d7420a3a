"""Artificial people: a face of the London set with the voice of a LibriSpeech reader of the same gender."""

from collections import defaultdict
from pathlib import Path

from gaitav.errors import GaitavError
from gaitav.io.audio_visual_files import Source
from gaitav.io.labels import read_gender
from gaitav.io.tables import Row, number, read_table, whole_number

__all__ = ["NOISE_FILES", "ROOM_FILES", "list_librispeech_london"]

NOISE_FILES = ("noise/coffee-shop.ogg", "noise/city.ogg")
ROOM_FILES = ("rooms/h010_Livingroom_31txts.wav", "rooms/medium_room.wav")

_CLIP_SECONDS = 8.0
# For each session, the photo's folder and the stretch of the clip.
_SESSIONS = {"train": ("neutral_front", (0.0, 4.0)), "test": ("smiling_front", (4.0, 8.0))}


def list_librispeech_london(folder: Path) -> list[Source]:
    """Pairs each face, in order of id, with the next speaker of that gender whose clip has the full 8 s."""
    clips, photos = folder / "librispeech", folder / "london_faces"
    speakers = {
        whole_number(row, "subject"): row
        for row in read_table(clips / "index.csv", ["file", "subject", "gender", "seconds"])
        if number(row, "seconds") >= _CLIP_SECONDS
    }
    waiting = {g: [s for s in sorted(speakers) if read_gender(speakers[s]) == g] for g in ("female", "male")}
    faces: dict[int, dict[str, Row]] = defaultdict(dict)
    for row in read_table(photos / "index.csv", ["file", "subject", "gender"]):
        faces[whole_number(row, "subject")][Path(row.cells["file"]).parent.name] = row

    sources = []
    for face, poses in sorted(faces.items()):
        if len(genders := {read_gender(row) for row in poses.values()}) > 1:
            raise GaitavError(f"{photos / 'index.csv'}: subject {face} is both female and male")
        gender = genders.pop()
        if not waiting[gender]:
            raise GaitavError(
                f"{clips / 'index.csv'}: too few {gender} speakers "
                f"with {_CLIP_SECONDS:g} s of speech to give every face a voice"
            )
        speaker = waiting[gender].pop(0)
        subject = f"artificial_face{face:03}_voice{speaker}"
        for session, (pose, seconds) in _SESSIONS.items():
            if pose not in poses:
                raise GaitavError(f"{photos / 'index.csv'}: subject {face} has no photo in {pose}")
            take = Source(
                f"{face:03}_{speaker}_{pose.removesuffix('_front')}", subject, gender == "male", session
            )
            audio, image = clips / speakers[speaker].cells["file"], photos / poses[pose].cells["file"]
            sources.append(take._replace(audio=audio, images=(image,), audio_seconds=seconds))
    return sources
