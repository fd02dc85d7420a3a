"""The report's part on unknown subjects: the paper's main systems beside ours, by gender, by trust and by noise."""

from collections.abc import Iterator

from gaitav.audio_visual.findings import BEST_FUSION, PLP
from gaitav.audio_visual.overview import Results, condition_titles, levels_of, overview, with_interval
from gaitav.audio_visual.plots import noise_curves
from gaitav.audio_visual.systems import ROBUST
from gaitav.report.calibration_plots import trust_plots
from gaitav.report.plots import Plot
from gaitav.report.scores import score_tables
from gaitav.report.tables import Table

__all__ = ["headline_table", "unknown_items"]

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


def headline_table(results: Results) -> Table:
    title = "The main systems on unknown subjects: balanced accuracy"
    figures = levels_of(results, _headline(results), "unknown")
    return overview("unknown_intervals", title, figures, _INTERVALS, with_interval)


def _gender_table(results: Results) -> Table:
    def errors(level: Results) -> str:
        women, men = (1 - level[metric]["mean"] for metric in ("specificity", "sensitivity"))
        return f"{women:.3f} / {men:.3f} ({level['balanced_accuracy']['mean']:.3f})"

    figures = levels_of(results, [*results["config"]["systems"], *_headline(results)], "unknown")
    caption = "The share of women / of men judged wrongly, and the balanced accuracy, as means over draws."
    return overview("errors_by_gender", "Errors by gender, unknown subjects", figures, caption, errors)


def _sweep_items(sweep: Results) -> Iterator[Table | Plot]:
    shown = {name: sweep["accuracy"][name] for name in _SWEEP_LABELS if name in sweep["accuracy"]}
    curves = {_SWEEP_LABELS[name]: (ROBUST[name].modality, intervals) for name, intervals in shown.items()}
    title = "Accuracy against simulated noise"
    caption = (
        "Files of unknown subjects in the adverse condition, of which only the noise's level changes. "
        f"Where a modality is missing, robust gives the other one's probability. {_INTERVALS}"
    )
    yield Plot("noise_sweep", title, noise_curves(sweep["snr_db"], curves), caption)
    columns = [f"{snr:g} dB" for snr in sweep["snr_db"]]
    figures = {name: dict(zip(columns, sweep["scores"][name], strict=True)) for name in shown}
    yield overview("noise_sweep_table", f"Balanced {title.lower()}", figures, caption, with_interval)


def unknown_items(results: Results) -> Iterator[Table | Plot]:
    titles, figures = condition_titles(results), levels_of(results, _headline(results), "unknown")
    rows = {f"{name}, {title.lower()}": figures[name][c] for name in figures for c, title in titles.items()}
    yield from score_tables("unknown_scores", "Unknown subjects in full", rows, "Male is the positive class.")
    yield _gender_table(results)
    trust = results["unknown_subjects"]
    panels = {
        title: {name: trust[name][c] for name in figures if "reliability" in trust[name][c]}
        for c, title in titles.items()
    }
    yield from trust_plots(panels, "Answered test files of unknown subjects")
    if "noise_sweep" in results:
        yield from _sweep_items(results["noise_sweep"])
