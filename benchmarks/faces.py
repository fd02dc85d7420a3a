"""Face detection beside YuNet and dlib alone; PCA and LDA beside scikit-learn; fisherface settings.

python -m benchmarks.faces [--parts=detection,subspaces,fisherfaces] [--sheet=crops.png]
"""

import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from absl import app, flags
from PIL import Image
from sklearn.datasets import load_sample_images
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.face_conditions import CONDITIONS
from benchmarks.face_peers import PEERS
from benchmarks.measure import data_dir, show, timed
from gaitav.io.media import read_image
from gaitav.subspace import fit_lda, fit_pca
from gaitav.vision import detect_face, find_face, fit_fisherfaces, project_faces, read_faces

_PARTS = flags.DEFINE_list("parts", "detection,subspaces,fisherfaces", "What to measure.")
_SHEET = flags.DEFINE_string("sheet", None, "Where to save a picture of all crops.")

_DETECTORS = {"gaitav": lambda image: getattr(detect_face(image), "eyes", None), **PEERS}


def _timed(function: Callable[[], object]) -> tuple[object, float]:
    result, seconds = timed(function)
    return result, 1000 * seconds


def _show(title: str, rows: list, headers: list[str]) -> None:
    show(rows, headers, f"\n{title}", disable_numparse=True)


def _london() -> tuple[Path, list[dict[str, str]]]:
    folder = data_dir() / "london_faces"
    return folder, list(csv.DictReader((folder / "index.csv").read_text().splitlines()))


def _true_eyes(row: dict[str, str]) -> np.ndarray:
    return np.array([[float(row[f"eye_img{side}_{axis}"]) for axis in "xy"] for side in ("left", "right")])


def _eye_error(found: np.ndarray, true: np.ndarray) -> float:
    return np.linalg.norm(found - true, axis=1).max() / np.linalg.norm(true[1] - true[0])


def detection() -> None:
    cv2.setNumThreads(1)
    folder, rows = _london()
    _, first = _timed(lambda: read_faces(folder / rows[0]["file"]))
    faces, spent = _timed(lambda: [read_faces(folder / row["file"])[0] for row in rows])
    errors = [
        _eye_error(f.eyes, _true_eyes(r))
        for f, r in zip(faces, rows, strict=True)
        if f and r["eye_imgleft_x"]
    ]
    print(
        f"London: {sum(map(bool, faces))} of {len(rows)}, {spent / len(rows):.1f} ms a file, first {first:.0f} ms"
    )
    print(f"Eye error: median {np.median(errors):.1%}, worst {max(errors):.1%}")
    videos = sorted((folder.parent / "grid_samples").glob("*.mpg"))
    frames, spent = _timed(lambda: [face for video in videos for face in read_faces(video)])
    print(f"GRID: {sum(map(bool, frames))} of {len(frames)} frames, {spent / len(videos):.0f} ms a video")
    large = cv2.resize(read_image(folder / rows[0]["file"]), (3464, 3464))
    print(f"12 megapixels, decoded: {min(_timed(lambda: find_face(large))[1] for _ in range(3)):.0f} ms")
    if _SHEET.value:
        crops = np.array([face.crop for face in faces + frames if face])
        crops = np.pad(crops, ((0, -len(crops) % 24), (0, 0), (0, 0))).reshape(-1, 24, *crops.shape[1:])
        Image.fromarray(np.uint8(255 * np.block([list(row) for row in crops]))).save(_SHEET.value)

    held_out = [row for row in rows if row["eye_imgleft_x"]][
        1::2
    ]  # The other half chose the detector's settings.
    photos, table = [(read_image(folder / row["file"]), _true_eyes(row)) for row in held_out], []
    for name, simulate in CONDITIONS.items():
        rng = np.random.default_rng(0)
        scenes, cells, times = [simulate(*photo, rng) for photo in photos], [], []
        for detect in _DETECTORS.values():
            runs = [(*_timed(partial(detect, image)), true) for image, true in scenes]
            errors = [_eye_error(eyes, true) for eyes, _, true in runs if eyes is not None]
            times.append(np.median([spent for _, spent, _ in runs]))
            spread = f"{np.median(errors):.1%}; {np.percentile(errors, 90):.1%}" if errors else ""
            cells.append(f"{len(errors)}; {spread}; {times[-1]:.1f} ms" if errors else "0")
        table.append([name, *cells, f"{min(times[1:]) / times[0]:.2f}x"])
    empty = [
        np.rot90(image[y : y + side, x : x + side], rng.integers(4)).copy()
        for image in load_sample_images().images
        for side in range(120, 420, 6)
        for y, x in [rng.integers(np.array(image.shape[:2]) - side)]
    ]
    alarms = [sum(detect(image) is not None for image in empty) for detect in _DETECTORS.values()]
    table.append([f"{len(empty)} without a face", *alarms, ""])
    title = f"Simulated conditions, {len(photos)} people: found; median eye error; its 90th percentile; time"
    _show(title, table, ["Condition", *_DETECTORS, "Speed ratio"])


def subspaces() -> None:
    rng, table = np.random.default_rng(0), []
    for samples in (51, 520, 2000):
        spectrum = rng.standard_normal((samples, 400), np.float32) / np.arange(1, 401, dtype=np.float32)
        x = spectrum @ rng.standard_normal((400, 5120), np.float32)
        x += 0.03 * rng.standard_normal(x.shape, np.float32)
        labels, reduced = np.arange(samples) % 2, x[:, : samples // 4].copy()
        jobs = [("PCA", x, partial(fit_pca, x), partial(PCA(0.99).fit, x))]
        for data in (reduced, x):
            jobs.append(
                (
                    "LDA",
                    data,
                    partial(fit_lda, data, labels),
                    partial(LinearDiscriminantAnalysis().fit, data, labels),
                )
            )
        for name, data, ours, theirs in jobs:
            first, repeats = _timed(ours)[1], range(3 if samples < 1000 else 1)
            best, peer = (min(_timed(fit)[1] for _ in repeats) for fit in (ours, theirs))
            table.append(
                [name, data.shape, f"{first:.0f}", f"{best:.1f}", f"{peer:.1f}", f"{peer / best:.1f}x"]
            )
    _show(
        "Synthetic matrices, ms a fit",
        table,
        ["Fit", "Shape", "First call", "gaitav", "scikit-learn", "Ratio"],
    )


def fisherfaces() -> None:
    folder, rows = _london()
    crops = np.array([read_faces(folder / row["file"])[0].crop for row in rows])
    male, subjects = (
        np.array([row["gender"] == "male" for row in rows]),
        np.array([row["subject"] for row in rows]),
    )
    neutral = np.array([row["file"].startswith("neutral") for row in rows])
    settings = {
        "99%, shrunk (default)": {},
        "99%, plain": {"shrinkage": 0.0},
        "99.8%, plain": {"variance": 0.998, "shrinkage": 0.0},
    }
    table = []
    for name, options in settings.items():
        results = []
        for seed in range(10):
            known = np.isin(subjects, np.random.default_rng(seed).permutation(np.unique(subjects))[:51])
            train, test = known & neutral, ~known & ~neutral
            scores = np.asarray(project_faces(fit_fisherfaces(crops[train], male[train], **options), crops))[
                :, 0
            ]
            means = np.array([scores[train & (male == label)].mean() for label in (False, True)])
            right = np.abs(scores[:, None] - means[None]).argmin(1) == male
            gaps = [
                abs(a.mean() - b.mean()) / np.sqrt((a.var() + b.var()) / 2)
                for a, b in ((scores[part & male], scores[part & ~male]) for part in (train, test))
            ]
            results.append([right[test].mean(), *gaps])
        table.append([name, *(f"{value:.3f}" for value in np.mean(results, 0))])
    _show(
        "Fisherfaces, nearest class mean",
        table,
        ["PCA share, LDA", "Accuracy", "d' in training", "d' in test"],
    )


def main(_: list[str]) -> None:
    for part in _PARTS.value:
        {"detection": detection, "subspaces": subspaces, "fisherfaces": fisherfaces}[part]()


if __name__ == "__main__":
    app.run(main)
