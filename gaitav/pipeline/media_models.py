"""How the package's own models for a voice and for a face are made."""

from typing import Any

from gaitav.catalogue import load_corpus
from gaitav.inputs.reading import Reading
from gaitav.io import common_voice, fairface, speechocean762
from gaitav.io.outcomes import read_run
from gaitav.io.paths import AnyPath, remove_folder
from gaitav.io.pooling import pool_corpora
from gaitav.io.recordings import Corpus
from gaitav.methods.model import Model
from gaitav.networks.methods import NETS
from gaitav.pipeline.training import train_model
from gaitav.progress import Stages, ignore_stages
from gaitav.study.model_cards import expectation
from gaitav.study.scoring import evaluate_model

__all__ = ["MEDIA_CREDITS", "build_media_model"]

MEDIA_CREDITS = {
    "voice": {"common_voice": common_voice.CREDIT, "speechocean762": speechocean762.CREDIT},
    "face": {"fairface": fairface.CREDIT},
}
_NOTES = {
    "voice": [
        "Its only children are Mandarin speakers of 6 to 15 who read English, and it met few people over 60.",
        "It tells young children from adults, but takes most teenagers for adults.",
        "A child's voice tells it little of gender, and an adult's little of age in years: heed the uncertainty.",
    ],
    "face": [
        "FairFace's labels are annotators' impressions of web photos, not what the people said of themselves.",
        "Its origin groups served only to report errors.",
    ],
}
_MEASURED = (
    "Voices and faces are measured on each corpus's test set, which took no part in training or calibration. "
    "Where an age is known as a band, its middle stands for it."
)


def build_media_model(
    modality: str, data_dir: AnyPath | None, folder: AnyPath, progress: Stages = ignore_stages
) -> Model:
    """Trains on the corpora's training sets, and puts the figures of their test sets on the card.

    `folder` gets the checkpoints, from which the same call resumes, and the results for each test set.
    """
    credits = MEDIA_CREDITS[modality]

    def corpus(name: str, part: str) -> Corpus:
        return load_corpus(name, data_dir and data_dir / name, part=part)

    tests = {name: corpus(name, "test") for name in credits}
    training = pool_corpora([corpus(name, "train") for name in credits])
    reading, method = Reading(largest_face=modality == "face"), NETS[f"{modality}_net"]
    model = train_model(training, None, reading, progress, methods=[method], out=folder / "untested")
    expected: dict[str, dict[str, Any]] = {}
    for name, test in tests.items():
        remove_folder(folder / name)  # an earlier model's
        evaluate_model(model, test, folder / name, progress=progress)
        expected[name] = {
            target: expectation(each, test.groups)
            for (target,), each in read_run(folder / name).table.items()
        }
    told = {"expected": expected, "measured": _MEASURED, "credits": list(credits.values())}
    return model._replace(card=model.card | told | {"notes": [*model.card["notes"], *_NOTES[modality]]})
