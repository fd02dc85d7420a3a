"""The audio-visual experiment's tables and page, from its results."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gaitav.audio_visual.findings import PAPER_PAIRS, PLP
from gaitav.audio_visual.overview import Results, condition_titles, levels_of, overview
from gaitav.audio_visual.plots import Bar, face_sheet, nested_bars
from gaitav.audio_visual.report_unknown import headline_table, unknown_items
from gaitav.audio_visual.scores import INSTANCES
from gaitav.audio_visual.systems import ROBUST, SYSTEMS, Fusion, fusions, papers_systems
from gaitav.report.page import Report
from gaitav.report.plots import Plot
from gaitav.report.scores import CONTEXT_COLUMNS, context_cells
from gaitav.report.tables import Table, mean_and_std

__all__ = ["build_report", "summary_tables"]

_FIGURE_2 = ("f0", "plp9_delta", "plp13_delta", PLP, "f0_plp_joint", "f0_plp_sum")
_EQUAL = {"mean": 0.5, "std": None}
_BARS = "All test subjects. Numbers belong to the narrow bars; any whiskers are their standard deviation over draws."


def _accuracy(entry: Results, level: str = "file") -> Mapping:
    return entry[level]["all"]["accuracy"]


def _groups(results: Results) -> list[str]:
    return ["known", "unknown"] if results["data"]["sets"][0][-1]["known"] else ["unknown"]


def _over_draws(results: Results) -> str:
    draws = len(results["config"]["seeds"])
    return f"Mean ± standard deviation over {draws} draws." if draws > 1 else "One draw of subjects."


def _singles(results: Results, modality: str) -> list[str]:
    return papers_systems(results["config"]["systems"], modality)


def _pairs(results: Results) -> list[Fusion]:
    """The paper's pairs of systems; where the run has none of them, its first four."""
    present = [f for f in fusions(results["config"]["systems"]) if f.rule == "sum" and not f.tuned]
    return [pair for pair in PAPER_PAIRS if pair in present] or present[:4]


def _overviews(results: Results, name: str, title: str, systems: Sequence[str]) -> Iterator[Table]:
    for group in _groups(results):
        heading = f"{title}: balanced accuracy, {group} subjects"
        yield overview(f"{name}_{group}", heading, levels_of(results, systems, group), _over_draws(results))


def _in_numbers(results: Results, name: str, title: str, systems: Sequence[str], level: str = "") -> Table:
    """A figure's accuracies, with those of its frames or images if `level` names them."""
    cases = [(each, group) for each in (level, "file") if each for group in ("all", *_groups(results))]
    columns = [f"{each.capitalize()} accuracy: {group}" for each, group in cases]
    columns += ["File AUC" if level else "Audio's weight"]
    columns += [f"{column} (file; subject)" for column in ("Balanced acc.", *CONTEXT_COLUMNS)]
    rows = []
    for system in systems:
        for condition, entry in results["scores"][system].items():
            accuracies = [mean_and_std(entry[each][group]["accuracy"]) for each, group in cases]
            other = entry["file"]["all"]["auc"] if level else entry.get("audio_weight", _EQUAL)
            both = (entry["file"]["all"], entry["subject"]["all"])
            contexts = [[mean_and_std(each["balanced_accuracy"]), *context_cells(each)] for each in both]
            context = ("; ".join(dict.fromkeys(pair)) for pair in zip(*contexts, strict=True))
            rows.append([system, condition, *accuracies, mean_and_std(other), *context])
    caption = (
        f"{_over_draws(results)} The last columns are of all test subjects, with one value where it is the same per "
        "file and per subject. Unanswered counts as wrong. The baseline is the commonest class's accuracy."
    )
    return Table(f"{name}_table", f"{title}, in numbers", ["System", "Condition", *columns], rows, caption)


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
    rows = [list(map(str, row.values())) for row in sets]
    return Table("table1_sets", "Table 1: the sets", columns, rows, caption)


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
            panel: [Bar(s, modality, _accuracy(scores[s][c], level), _accuracy(scores[s][c])) for s in shown]
            for c, panel in condition_titles(results).items()
        }
        yield Plot(stem, heading, nested_bars(panels, f"{level} accuracy", "file accuracy"), _BARS)
    yield _in_numbers(results, name, title, systems, level)


def _fusion_items(
    results: Results, name: str, title: str, variants: Mapping[str, Mapping[str, Any]]
) -> Iterator[Table | Plot]:
    """Two variants of each pair's fusion, beside the single systems."""
    pairs, scores = _pairs(results), results["scores"]
    singles = [s for s in results["config"]["systems"] if any(s in pair[:2] for pair in pairs)]
    fused = {f"{p.audio}+{p.visual}": [p._replace(**v).name for v in variants.values()] for p in pairs}
    bars = [(system, SYSTEMS[system].modality, [system] * 2) for system in singles]
    bars += [(label, "fusion", both) for label, both in fused.items()]
    panels = {
        panel: [Bar(label, kind, *(_accuracy(scores[s][c]) for s in both)) for label, kind, both in bars]
        for c, panel in condition_titles(results).items()
    }
    caption = f"File accuracy of audio (blue), vision (orange) and their fusion (green). {_BARS}"
    yield Plot(name, title, nested_bars(panels, *(variant.lower() for variant in variants)), caption)
    yield _in_numbers(results, name, title, [system for both in fused.values() for system in both])


def summary_tables(results: Results) -> list[Table]:
    """What the command prints."""
    fused = [pair._replace(tuned=tuned).name for pair in _pairs(results) for tuned in (False, True)]
    systems = [*results["config"]["systems"], *fused]
    findings = _findings_table(results, with_evidence=False)
    return [
        *_overviews(results, "systems", "Each system", systems),
        *([findings] if findings.rows else []),
        headline_table(results),
    ]


def build_report(results: Results, face_pictures: Mapping[str, np.ndarray]) -> Report:
    items: list[Table | Plot] = [headline_table(results), _findings_table(results, with_evidence=True)]
    items.append(_sets_table(results))
    share = "Half" if "known" in _groups(results) else "None"
    notes = [
        f"The experiments of Pronobis and Magimai.-Doss. {share} of the test subjects are known from training."
    ]
    for number, modality in [(2, "audio"), (3, "visual")]:
        if _singles(results, modality):
            items += _modality_items(results, modality, number)
        elif modality not in results["data"]["modalities"]:
            notes.append(f"Most recordings have no {modality} data, so those systems and fusion did not run.")
    if face_pictures:
        title, caption = "Mean face, eigenfaces and fisherface", "Fitted on the first draw's training images."
        items.append(Plot("faces", title, face_sheet(face_pictures), caption))
    if fused := fusions(results["config"]["systems"]):
        rules = {"Product rule": {"rule": "product"}, "Sum rule": {}}
        items += _fusion_items(results, "fig4_rules", "Fig. 4: fusion rules, with equal weights", rules)
        weights = {"Equal weights": {}, "Tuned weights": {"tuned": True}}
        items += _fusion_items(results, "fig5_weights", "Fig. 5: weights, with the sum rule", weights)
        for rule, tuned in dict.fromkeys(fusion[2:] for fusion in fused):  # a table each, to fit a page
            kind, names = "tuned" if tuned else "equal", [f.name for f in fused if f[2:] == (rule, tuned)]
            items += _overviews(results, f"fusions_{rule}_{kind}", f"The {rule} rule, {kind} weights", names)
    if ours := [name for name in results["config"]["systems"] if name in ROBUST]:
        items += _overviews(results, "robust", "The system robust", ours)
        notes.append("The system robust is ours. Unlike the paper's, it uses no development data.")
    items += unknown_items(results)
    mark = "SYNTHETIC data" if results["data"]["synthetic"] else ""
    return Report("Gender from voice and face", results["data"]["source"], items, notes, mark)
