"""Trains a model for each modality with `gaitav train`, and scores the voice model on another corpus.

  python -m benchmarks.train_command

The target: trained on LibriSpeech, at least .97 on the RAVDESS actors' neutral and calm clips. The gait and face
models leave out the people whom `benchmarks.file_variants` uses. Keep them out of the repository.
"""

from pathlib import Path

from absl import app, flags

from benchmarks.measure import data_dir, measure, module_command
from gaitav.io import ou_isir
from gaitav.io.tables import read_table, write_table
from gaitav.pipeline import load_model, predict_files

MODELS_DIR = flags.DEFINE_string("models_dir", "runs/models", "Where the three models are kept.")
MODALITIES = flags.DEFINE_list("modalities", "gait,voice,face", "Which to measure.")


def manifest_rows(data: Path, modality: str) -> list[tuple]:
    if modality == "gait":
        part = ou_isir.PARTS["manual_center"]
        return [
            (subject.id, subject.gender, subject.age, data / "ou_isir" / part.folder / f"{name}.csv")
            for name, subject, _ in ou_isir.read_part(data / "ou_isir", part)[0]
            if int(subject.id) % 5
        ]
    folder = data / {"voice": "librispeech", "face": "london_faces"}[modality]
    return [
        (cells["subject"], cells["gender"], cells.get("age", ""), folder / cells["file"])
        for _, cells, _ in read_table(folder / "index.csv", ["file", "subject", "gender"])
        if modality == "voice" or int(cells["subject"]) % 3
    ]


def score_on_ravdess(data: Path, model: Path) -> None:
    rows = [row.cells for row in read_table(data / "ravdess_audio/index.csv", ["file", "gender", "emotion"])]
    answers = predict_files(load_model(model), [data / "ravdess_audio" / row["file"] for row in rows])
    results = [
        (row["emotion"] in ("01", "02"), row["gender"], a.gender)
        for row, a in zip(rows, answers, strict=True)
    ]
    for name, calm in [("neutral and calm", True), ("other emotions", False)]:
        pairs = [(truth, answer) for kind, truth, answer in results if kind == calm]
        right, refused = sum(a == b for a, b in pairs), sum(answer is None for _, answer in pairs)
        print(
            f"RAVDESS, {name}: {right} of {len(pairs)} right ({right / len(pairs):.3f}), {refused} unanswered"
        )


def main(_: list[str]) -> None:
    data, models, modalities = data_dir(), Path(MODELS_DIR.value), MODALITIES.value
    for modality in modalities:
        manifest, rows = models / f"{modality}.csv", manifest_rows(data.resolve(), modality)
        write_table(manifest, ["subject", "gender", "age", "file"], rows)
        took = measure(
            module_command("gaitav", "train", f"--manifest={manifest}", f"--out={models / modality}")
        )
        print(f"{took.output}Trained on {len(rows)} files in {took.seconds:.0f} s, {took.peak_gb:.2f} GB\n")
    if "voice" in modalities:
        score_on_ravdess(data, models / "voice")


if __name__ == "__main__":
    app.run(main)
