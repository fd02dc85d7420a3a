"""The audio-visual experiment's tables and page, from its results."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gaitav.audio_visual.findings import PAPER_PAIRS, PLP
from gaitav.audio_visual.scores import INSTANCES
from gaitav.audio_visual.systems import ROBUST, SYSTEMS, Fusion, fusions, papers_systems
from gaitav.audio_visual.plots import Bar, face_sheet, nested_bars
from gaitav.audio_visual.report_unknown import headline_table, unknown_items
from gaitav.report.page import Report
from gaitav.report.plots import Plot
from gaitav.report.tables import Table, mean_and_std

__all__ = ["build_report", "summary_tables"]

Results = Mapping[str, Any]

_GROUPS = ("all", "known", "unknown")
_FIGURE_2 = ("f0", "plp9_delta", "plp13_delta", PLP, "f0_plp_joint", "f0_plp_sum")
_BARS = "All test subjects. Numbers belong to the narrow bars; any whiskers are their standard deviation over draws."
_UNDECIDED = (
    "An undecided file has no voiced speech or no face. It counts with a probability of 0.5, read as female."
)


def _accuracy(entry: Results, level: str = "file", group: str = "all") -> Mapping:
    return entry[level][group]["accuracy"]


def _cells(entry: Results, level: str = "file") -> list[str]:
    return [_cell(entry, level, group) for group in _GROUPS]


def _cell(entry: Results, level: str, group: str) -> str:
    return mean_and_std(_accuracy(entry, level, group)) if group in entry[level] else ""


def _any_known(results: Results) -> bool:
    return results["data"]["sets"][0][-1]["known"] > 0


def _headers(*titles: str) -> list[str]:
    return [f"{title}: {group}" for title in titles for group in _GROUPS]


def _over_draws(results: Results) -> str:
    draws = len(results["config"]["seeds"])
    return (
        "One draw of subjects."
        if draws == 1
        else f"Mean ± standard deviation over {draws} draws of subjects."
    )


def _singles(results: Results, modality: str) -> list[str]:
    return papers_systems(results["config"]["systems"], modality)


def _pairs(results: Results) -> list[Fusion]:
    """The paper's pairs of systems; where the run has none of them, its first four."""
    present = [f for f in fusions(results["config"]["systems"]) if f.rule == "sum" and not f.tuned]
    return [pair for pair in PAPER_PAIRS if pair in present] or present[:4]


def _file_table(
    results: Results, name: str, title: str, systems: Sequence[str], groups: Sequence[str]
) -> Table:
    cases = [(condition, group) for condition in results["data"]["conditions"] for group in groups]
    rows = [
        [
            system,
            *(_cell(results["scores"][system][c], "file", group) for c, group in cases),
            " / ".join(
                f"{entry['undecided_files']['mean']:.3g}" for entry in results["scores"][system].values()
            ),
        ]
        for system in systems
    ]
    columns = [
        "System",
        *(f"{c}: {group}" if len(groups) > 1 else c for c, group in cases),
        "Undecided files",
    ]
    return Table(name, title, columns, rows, f"{_over_draws(results)} {_UNDECIDED}")


def _findings_table(results: Results, with_evidence: bool) -> Table:
    rows = []
    for finding in results["findings"]:
        if not (finding["differences"] or with_evidence):
            continue
        differences = finding["differences"]
        evidence = "; ".join(f"{name}: {points:+.1f}" for name, points in differences.items())
        if len(differences) > 4:
            evidence = f"from {min(differences.values()):+.1f} to {max(differences.values()):+.1f}"
        count = f"{finding['agreeing']} of {len(differences)}" if differences else ""
        rows.append([finding["claim"], finding["verdict"], count, evidence][: 3 + with_evidence])
    columns = ["The paper finds", "Here", "Comparisons that agree", "Differences, in points"]
    caption = (
        "By mean file accuracy (or weight) on all test subjects, with no test of significance. "
        '"In noise" is the degraded and the adverse condition.'
    )
    return Table("findings", "The paper's findings on this data", columns[: 3 + with_evidence], rows, caption)


def _sets_table(results: Results) -> Table:
    sets = results["data"]["sets"][0]
    columns = [name.replace("_", " ").capitalize() for name in sets[0]]
    caption = (
        f"The draw with seed {results['config']['seeds'][0]}. Known subjects gave another session to training. "
        f"An SVM trains on at most {results['config']['max_training_examples']:,} frames or images, evenly spaced."
    )
    return Table(
        "table1_sets", "Table 1: the sets", columns, [[str(v) for v in row.values()] for row in sets], caption
    )


def _modality_items(results: Results, modality: str, number: int) -> Iterator[Table | Plot]:
    systems, level, scores = _singles(results, modality), INSTANCES[modality], results["scores"]
    main = [name for name in systems if name in _FIGURE_2] or systems
    others = [name for name in systems if name not in main]
    name, title = f"fig{number}_{modality}", f"Fig. {number}: {modality} systems"
    figures = [(name, title, main)]
    if others:
        compared = [system for system in systems if system in others or system == PLP]
        figures.append((f"{modality}_features", "Static PLP, and the preliminary comparison", compared))
    for stem, heading, shown in figures:
        panels = {
            c: [Bar(s, modality, _accuracy(scores[s][c], level), _accuracy(scores[s][c])) for s in shown]
            for c in results["data"]["conditions"]
        }
        yield Plot(stem, heading, nested_bars(panels, f"{level} accuracy", "file accuracy"), _BARS)
    rows = [
        [
            system,
            condition,
            *_cells(entry, level),
            *_cells(entry),
            mean_and_std(entry["file"]["all"]["auc"]),
            f"{entry['undecided_files']['mean']:.3g}",
        ]
        for system in systems
        for condition, entry in scores[system].items()
    ]
    columns = ["System", "Condition", *_headers(level.capitalize(), "File"), "File AUC", "Undecided files"]
    yield Table(
        f"{name}_table", f"{title}, in numbers", columns, rows, f"{_over_draws(results)} {_UNDECIDED}"
    )


def _fusion_items(
    results: Results, name: str, title: str, variants: Mapping[str, Mapping[str, Any]]
) -> Iterator[Table | Plot]:
    """Two variants of each pair's fusion, beside the single systems."""
    pairs, scores = _pairs(results), results["scores"]
    singles = [s for s in results["config"]["systems"] if any(s in pair[:2] for pair in pairs)]
    panels: dict[str, list[Bar]] = {}
    for c in results["data"]["conditions"]:
        panels[c] = [Bar(s, SYSTEMS[s].modality, *[_accuracy(scores[s][c])] * 2) for s in singles]
    rows = []
    for pair in pairs:
        for condition in results["data"]["conditions"]:
            label = f"{pair.audio}+{pair.visual}"
            wide, narrow = (scores[pair._replace(**change).name][condition] for change in variants.values())
            panels[condition].append(Bar(label, "fusion", _accuracy(wide), _accuracy(narrow)))
            weight = mean_and_std(narrow["audio_weight"], 2) if "audio_weight" in narrow else "0.50"
            rows.append([label, condition, *_cells(wide), *_cells(narrow), weight])
    caption = f"File accuracy of audio (blue), vision (orange) and their fusion (green). {_BARS}"
    yield Plot(name, title, nested_bars(panels, *(variant.lower() for variant in variants)), caption)
    columns = ["Pair", "Condition", *_headers(*variants), "Audio's weight"]
    yield Table(
        f"{name}_table", f"{title}, in numbers", columns, rows, f"File accuracy. {_over_draws(results)}"
    )


def summary_tables(results: Results) -> list[Table]:
    """What the command prints."""
    fused = [pair._replace(tuned=tuned).name for pair in _pairs(results) for tuned in (False, True)]
    systems = [*results["config"]["systems"], *fused]
    known = _file_table(results, "known", "File accuracy, subjects known from training", systems, ["known"])
    findings = _findings_table(results, with_evidence=False)
    return [
        *([known] if _any_known(results) else []),
        _file_table(results, "unknown", "File accuracy, unknown subjects", systems, ["unknown"]),
        *([findings] if findings.rows else []),
        headline_table(results),
    ]


def build_report(results: Results, face_pictures: Mapping[str, np.ndarray]) -> Report:
    items: list[Table | Plot] = [
        headline_table(results),
        _findings_table(results, with_evidence=True),
        _sets_table(results),
    ]
    share = "Half" if _any_known(results) else "None"
    notes = [
        f"The experiments of Pronobis and Magimai.-Doss. {share} of the test subjects are known from training."
    ]
    for number, modality in [(2, "audio"), (3, "visual")]:
        if _singles(results, modality):
            items += _modality_items(results, modality, number)
        elif modality not in results["data"]["modalities"]:
            notes.append(f"Most recordings have no {modality} data, so those systems and fusion did not run.")
    if face_pictures:
        caption = "Fitted on the first draw's training images."
        items.append(
            Plot("faces", "Mean face, eigenfaces and fisherface", face_sheet(face_pictures), caption)
        )
    if fused := fusions(results["config"]["systems"]):
        rules = {"Product rule": {"rule": "product"}, "Sum rule": {}}
        items += _fusion_items(results, "fig4_rules", "Fig. 4: fusion rules, with equal weights", rules)
        weights = {"Equal weights": {}, "Tuned weights": {"tuned": True}}
        items += _fusion_items(results, "fig5_weights", "Fig. 5: weights, with the sum rule", weights)
        for rule, tuned in dict.fromkeys(fusion[2:] for fusion in fused):  # a table each, to fit a page
            kind, names = "tuned" if tuned else "equal", [f.name for f in fused if f[2:] == (rule, tuned)]
            title = f"File accuracy of every fusion: {rule} rule, {kind} weights"
            items.append(_file_table(results, f"fusions_{rule}_{kind}", title, names, _GROUPS[1:]))
    if ours := [name for name in results["config"]["systems"] if name in ROBUST]:
        items.append(_file_table(results, "robust", "File accuracy of the system robust", ours, _GROUPS[1:]))
        notes.append("The system robust is ours. Unlike the paper's, it uses no development data.")
    items += unknown_items(results)
    return Report("Gender from voice and face", results["data"]["source"], items, notes)
