"""The report's part on unknown subjects: the paper's main systems beside ours, by gender, by trust and by noise."""

from collections.abc import Iterator, Mapping
from typing import Any

from gaitav.audio_visual.findings import BEST_FUSION, PLP
from gaitav.audio_visual.systems import ROBUST
from gaitav.audio_visual.plots import noise_curves
from gaitav.report.plots import Plot
from gaitav.report.tables import Table
from gaitav.report.trust_plots import trust_plots

__all__ = ["headline_table", "unknown_items"]

Results = Mapping[str, Any]

_HEADLINE = (PLP, "fisherfaces", BEST_FUSION, *ROBUST)
_SWEEP_LABELS = {
    "robust": "robust: voice and face",
    "robust_face": "robust_face: the voice is missing",
    "robust_voice": "robust_voice: the face is missing",
}
_INTERVALS = "95% intervals allow for draws that share subjects."


def _headline(results: Results) -> list[str]:
    """The paper's best systems and ours; where the run has none of them, its first six."""
    return [name for name in _HEADLINE if name in results["scores"]] or list(results["scores"])[:6]


def _cell(interval: Mapping[str, float]) -> str:
    return "{mean:.3f} [{low:.3f}, {high:.3f}]".format(**interval)


def headline_table(results: Results) -> Table:
    conditions = results["data"]["conditions"]
    rows = []
    for system in _headline(results):
        intervals = [results["unknown_subjects"][system][c]["accuracy"] for c in conditions]
        error = 1 - sum(interval["mean"] for interval in intervals) / len(intervals)
        rows.append([system, *map(_cell, intervals), f"{error:.3f}"])
    title = "The main systems on unknown subjects: file accuracy"
    return Table("unknown_intervals", title, ["System", *conditions, "Mean error"], rows, _INTERVALS)


def _gender_table(results: Results) -> Table:
    metrics = {"female": "specificity", "male": "sensitivity"}
    cases = [(condition, gender) for condition in results["data"]["conditions"] for gender in metrics]
    rows = []
    for system in dict.fromkeys([*results["config"]["systems"], *_headline(results)]):
        right = (results["scores"][system][c]["file"]["unknown"][metrics[gender]] for c, gender in cases)
        rows.append([system, *(f"{1 - share['mean']:.3f}" for share in right)])
    caption = (
        "The share of each gender's files that are judged wrongly, as a mean over draws. "
        "An undecided file reads as female, so it is an error only for a man."
    )
    columns = ["System", *(f"{condition}: {gender}" for condition, gender in cases)]
    return Table("errors_by_gender", "Errors by gender, unknown subjects", columns, rows, caption)


def _sweep_items(sweep: Results) -> Iterator[Table | Plot]:
    shown = {name: sweep["accuracy"][name] for name in _SWEEP_LABELS if name in sweep["accuracy"]}
    curves = {_SWEEP_LABELS[name]: (ROBUST[name].modality, intervals) for name, intervals in shown.items()}
    title = "Accuracy against simulated noise"
    caption = (
        "Files of unknown subjects in the adverse condition, of which only the noise's level changes. "
        f"Where a modality is missing, robust gives the other one's probability. {_INTERVALS}"
    )
    yield Plot("noise_sweep", title, noise_curves(sweep["snr_db"], curves), caption)
    columns = ["System", *(f"{snr:g} dB" for snr in sweep["snr_db"])]
    rows = [[name, *map(_cell, intervals)] for name, intervals in shown.items()]
    yield Table("noise_sweep_table", f"{title}, in numbers", columns, rows, caption)


def unknown_items(results: Results) -> Iterator[Table | Plot]:
    yield _gender_table(results)
    panels = {
        condition.capitalize(): {
            name: results["unknown_subjects"][name][condition] for name in _headline(results)
        }
        for condition in results["data"]["conditions"]
    }
    yield from trust_plots(panels, "Test files of unknown subjects")
    if "noise_sweep" in results:
        yield from _sweep_items(results["noise_sweep"])
