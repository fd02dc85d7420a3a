"""A model's card, as text for the terminal and as a Markdown page."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from tabulate import tabulate

from gaitav.report.tables import Table, as_text

__all__ = ["card_page", "card_summary"]

Card = Mapping[str, Any]

_TASKS = {"gender": "gender", "age_group": "under 20 or adult", "age": "age"}
_METHOD = (
    "Measured on subjects of the training data, each judged by a system that was trained without them. Each "
    "subject counts once. Recordings made with other equipment or in other places will usually do worse."
)
_LIMITS = {
    "": [
        "The labels are the two categories that the data recorded. They are not a person's identity, and an "
        "answer must not decide anything about a person.",
        "Recordings need their subjects' consent. The model derives from them, so their licence covers it.",
        "Errors differ by group: gender is hardest for children, and age in years for older people. A group that is "
        "missing above is unmeasured.",
    ],
    "gait": [
        "Gait: only straight walking is judged. The sensor may be turned any way, but must be worn where the "
        "training subjects wore it. Other sensors, places on the body and impaired walks are unmeasured.",
        "Gait: the probabilities assume the training data's mix of genders and ages, and no age far outside its "
        "range is ever given.",
    ],
    "voice": [
        "Voice: one speaker is assumed. Song, music, whispers and shouts are not recognised as such.",
        "Voice: the system stores features of the training speech.",
    ],
    "face": [
        "Face: it must be roughly frontal. Hair, make-up and head coverings sway the answer.",
        "Face: the system stores edge features of the training faces, so share it as you would the photos.",
    ],
}


def card_summary(card: Card) -> str:
    """The accuracy to expect, and what was and was not trained."""
    notes = [f"Data: {card['data']}.", *_notes(card)]
    return "\n\n".join([as_text(_expected(card)), "\n".join(textwrap.fill(note, 110) for note in notes)])


def card_page(card: Card) -> str:
    data = re.sub(
        r"[\\`*_\[\]<>&|~!#:@]", r"\\\g<0>", " ".join(card["data"].split())
    )  # a file's name stays text
    limits = [limit for name in ("", *card["systems"]) for limit in _LIMITS[name]]
    parts = [
        "# Model card",
        f"Trained by gaitav {card['gaitav']}. Data: {data}. Its fingerprint is `{card['fingerprint'][:16]}`.",
        *_notes(card),
        *map(_as_markdown, [_data(card), _expected(card), _subgroups(card)]),
        "## Limits",
        "\n".join(f"- {limit}" for limit in limits),
    ]
    return "\n\n".join(parts) + "\n"


def _notes(card: Card) -> Iterator[str]:
    if card["synthetic"]:
        yield "This model was trained on SYNTHETIC data. Its figures and answers describe no real people."
    for modality, reason in card["untrained"].items():
        yield f"Not trained on {modality}: {reason}."
    for modality, system in card["systems"].items():
        if lacking := [name for task, name in _TASKS.items() if task not in system["expected"]]:
            yield f"The {modality} system does not estimate: {'; '.join(lacking)}."
        if system["left_out"]:
            yield f"Unusable files left out of {modality}: {system['left_out']}."
    if card["fusion"]["tuned_on"]:
        weights = ", ".join(f"{name} {weight:.2f}" for name, weight in card["weights"].items())
        yield f"The fusion is tuned on {card['fusion']['tuned_on']} subjects with several modalities: {weights}."
    elif len(card["systems"]) > 1:
        yield (
            "The fusion is untuned, and its accuracy is unmeasured, as no held-out subjects have a gender and "
            "several modalities. It adds their log-odds with equal weights."
        )


def _data(card: Card) -> Table:
    rows = [
        [
            modality,
            *(str(system[name]) for name in ("subjects", "female", "male", "files", "left_out")),
            "{:g} to {:g}".format(*system["ages"]) if system["ages"] else "unknown",
        ]
        for modality, system in card["systems"].items()
    ]
    return Table(
        "data", "Data", ["System", "Subjects", "Female", "Male", "Files", "Files left out", "Ages"], rows
    )


def _figures(card: Card) -> Iterator[tuple[str, str, Mapping[str, Any]]]:
    for name, system in {**card["systems"], "fusion": card["fusion"]}.items():
        for task, groups in system["expected"].items():
            yield name, task, groups


def _expected(card: Card) -> Table:
    rows = [
        [name, _TASKS[task], *_cells(task, groups["everyone"], as_accuracy=True)]
        for name, task, groups in _figures(card)
    ]
    columns = ["System", "Task", "Expected", "95% interval", "Subjects"]
    return Table("expected", "Accuracy to expect on unseen subjects", columns, rows, _METHOD)


def _subgroups(card: Card) -> Table:
    rows = [
        [name, _TASKS[task], group, *_cells(task, figures, as_accuracy=False)]
        for name, task, groups in _figures(card)
        for group, figures in groups.items()
        if group != "everyone"
    ]
    columns = ["System", "Task", "Group", "Expected", "95% interval", "Subjects"]
    return Table(
        "subgroups", "Errors by subgroup", columns, rows, "An age band needs five subjects to be listed."
    )


def _cells(task: str, figures: Mapping[str, Any], as_accuracy: bool) -> list[str]:
    error, interval = figures["error"], figures["interval"]
    if task == "age":
        cells = [f"off by {error:.1f} years", "{:.1f} to {:.1f}".format(*interval) if interval else ""]
    elif as_accuracy:
        cells = [f"accuracy {1 - error:.3f}", f"{abs(1 - interval[1]):.3f} to {1 - interval[0]:.3f}"]
    else:
        cells = [f"error rate {error:.3f}", "{:.3f} to {:.3f}".format(*interval)]
    return [*cells, str(figures["subjects"])]


def _as_markdown(table: Table) -> str:
    body = tabulate(table.rows, table.columns, "github", disable_numparse=True)
    return "\n\n".join(filter(None, [f"## {table.title}", table.caption, body]))
