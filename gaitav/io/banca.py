"""The English part of BANCA, by its file names: `{id}_{f|m}_{group}_s{session}_{claimed id}_en_{k}`."""

from collections import defaultdict
from pathlib import Path

from gaitav.errors import GaitavError
from gaitav.io.audio_visual_files import Source, matching_files

__all__ = ["list_banca"]

# The groups g1 and g2 leave out the world model, "wm", as the paper does.
_NAME = (
    r"(?P<take>(?P<id>\d{4})_(?P<gender>[fm])_g[12]_s(?P<session>\d\d)_\d{4}_en)(?:_(?P<k>\d+))?"
    r"\.(?:(?P<audio>wav|flac)|(?P<images>ppm|png|jpe?g)|(?P<video>avi|dv|mov|mp4|mpe?g))"
)
# The paper's Table 1.
_SESSIONS = {
    **dict.fromkeys((1, 2), ("train", "controlled")),
    **dict.fromkeys((3, 4), ("test", "controlled")),
    **dict.fromkeys((7, 8), ("test", "degraded")),
    **dict.fromkeys((11, 12), ("test", "adverse")),
}


def list_banca(folder: Path) -> list[Source]:
    """The takes of the paper's sessions, from any layout of subfolders. The person is the first id."""
    takes: dict[Source, dict[str, dict[int, Path]]] = defaultdict(lambda: defaultdict(dict))
    for path, name in matching_files(folder, _NAME):
        if int(name["session"]) not in _SESSIONS:
            continue
        take = Source(name["take"], name["id"], name["gender"] == "m", *_SESSIONS[int(name["session"])])
        first = takes[take][str(name.lastgroup)].setdefault(int(name["k"] or 0), path)
        if first != path:
            raise GaitavError(f"{first} and {path} claim to be the same BANCA file: keep one under {folder}")
    if not takes:
        raise GaitavError(f"{folder}: no BANCA files, such as 1001_f_g1_s01_1001_en_1.wav, in it or below it")
    sources = []
    for take, files in sorted(takes.items()):
        audio, images, videos = (
            [files[kind][k] for k in sorted(files[kind])] for kind in ("audio", "images", "video")
        )
        video = None if audio and images else next(iter(videos), None)
        sources.append(take._replace(audio=next(iter(audio), None), images=tuple(images), video=video))
    return sources
