"""A model's card, as text for the terminal and as a Markdown page."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from tabulate import tabulate

from gaitav.report.scores import group_table, score_tables
from gaitav.report.tables import Table, as_text

__all__ = ["card_page", "card_summary"]

Card = Mapping[str, Any]

_HELD_OUT = (
    "Measured on subjects of the training data, each judged by a system that was trained without them."
)
_TESTED = "Measured on the test subjects of all splits of the run, each judged by that split's model."
_ELSEWHERE = "Recordings made with other equipment or in other places will usually do worse."
_LIMITS = {
    "": [
        "The labels are what the data recorded. They are not a person's identity or a diagnosis, and an "
        "answer must not decide anything about a person: not access, age checks, hiring, policing or care.",
        "A recording that is unlike the training data gets no answer, and one that is nearly so a less certain one. "
        "Not every difference shows: other equipment, places and people are unmeasured.",
        "Recordings need their subjects' consent. The model derives from them, so their licence covers it.",
        "Errors differ by group: gender is hardest for children, and age in years for older people. A group that is "
        "missing above is unmeasured.",
    ],
    "gait": [
        "Gait: only straight walking is judged. The sensor must be worn where the training subjects wore it, and "
        "but for best and fast on one sensor, also turned as theirs.",
        "Gait: without a gyroscope, another place on the body often goes unnoticed.",
        "Gait: no number far outside the training data's range is ever given.",
    ],
    "voice": [
        "Voice: music and two speakers of different pitch are usually refused. Song, whispers, shouts and speakers of "
        "like pitch are not recognised as such."
    ],
    "face": ["Face: hair, make-up, head coverings and strong filters sway the answer."],
}
_ROBUST_LIMITS = {
    "voice": "Voice: the system stores features of the training speech.",
    "face": "Face: it must be roughly frontal. The system stores edge features of the training faces, so share it as "
    "you would the photos.",
}


def card_summary(card: Card) -> str:
    """The accuracy to expect, and what is and is not answered."""
    notes = [f"Data: {card['data']}.", *_notes(card)]
    return "\n\n".join(
        [*map(as_text, _expected(card)), "\n".join(textwrap.fill(note, 110) for note in notes)]
    )


def card_page(card: Card) -> str:
    if "page" in card:  # of format 1
        return card["page"]
    limits = [limit for name in ("", *card["withheld"]) for limit in _LIMITS[name]]
    limits += [
        text
        for name, text in _ROBUST_LIMITS.items()
        if name in card["withheld"] and f"{name}_net" not in card["method"]
    ]
    errors = {name: each["errors"] for name, each in _figures(card).items() if each["errors"]}
    credits = card.get("credits", [])
    parts = [
        "# Model card",
        f"Trained by gaitav {card['gaitav']}. Method: {_as_text(card['method'])}. Data: {_as_text(card['data'])}. "
        f"Its fingerprint is `{card['fingerprint'][:16]}`.",
        *map(_as_text, _notes(card)),
        *map(
            _as_markdown, [*_expected(card), group_table(errors, "A group needs five subjects to be listed.")]
        ),
        *["## Training data", "\n".join(f"- {each}" for each in map(_as_text, credits))] * bool(credits),
        "## Limits",
        "\n".join(f"- {limit}" for limit in limits),
    ]
    return "\n\n".join(parts) + "\n"


def _notes(card: Card) -> Iterator[str]:
    if card["synthetic"]:
        yield "This model was trained on SYNTHETIC data. Its figures and answers describe no real people."
    yield from card["notes"]
    if positions := card.get("positions"):
        yield f"It knows a sensor at: {', '.join(positions)}."
    for modality, targets in card["withheld"].items():
        if targets:
            yield (
                f"From {modality}, the model does NOT BEAT its baseline for {', '.join(targets)}, and gives no such "
                "answer unless --answer_all is set."
            )
    for target, _, classes, *_ in card["targets"]:
        weights = ", ".join(f"{name} {weight:g}" for name, weight in card["weights"][target].items())
        if len(card["weights"][target]) > 1 and target not in card["expected"].get("fusion", {}):
            yield f"The fusion for {target} is untuned and unmeasured, as no held-out subjects have several modalities."
        elif len(card["weights"][target]) > 1 and classes and card["split"] is None:
            yield f"The fusion for {target} is tuned on held-out subjects: {weights}."


def _figures(card: Card) -> dict[str, Any]:
    return {
        f"{target}, {system}": each for system, by in card["expected"].items() for target, each in by.items()
    }


def _expected(card: Card) -> Iterator[Table]:
    scores = {name: each["scores"] for name, each in _figures(card).items()}
    caption = card.get("measured") or f"{_HELD_OUT if card['split'] is None else _TESTED} {_ELSEWHERE}"
    return score_tables("expected", "What to expect on unseen subjects", scores, caption, brief=True)


def _as_text(text: str) -> str:
    """A file's or a class's name stays text in Markdown."""
    return re.sub(r"[\\`*_\[\]<>&|~!#:@]", r"\\\g<0>", " ".join(text.split()))


def _as_markdown(table: Table) -> str:
    body = tabulate(
        [list(map(_as_text, row)) for row in table.rows],
        list(map(_as_text, table.columns)),
        "github",
        disable_numparse=True,
    )
    return "\n\n".join(filter(None, [f"## {table.title}", table.caption, body]))
