"""A run's tables and page, for any targets."""

from collections.abc import Mapping, Sequence
from typing import Any

from gaitav.evaluation.predictions import Predictions
from gaitav.report.calibration_plots import trust_plots
from gaitav.report.page import Report
from gaitav.report.plots import Plot
from gaitav.report.scores import group_table, score_tables
from gaitav.report.stride_plots import stride_plots
from gaitav.report.study_plots import class_plots, learning_plot, number_plots
from gaitav.report.tables import Table, mean_and_std

__all__ = ["over_splits", "study_report", "study_tables", "with_common_items"]

Results = Mapping[str, Any]


def study_tables(results: Results, brief: bool = True) -> list[Table]:
    """What a command prints."""
    tables: list[Table] = []
    for role in ("test", "validation"):
        scores = {name: each[role] for name, each in results["experiments"].items() if role in each}
        tables += score_tables(
            role, f"{role.capitalize()} subjects", scores, over_splits(results), brief=brief
        )
    return tables


def study_report(results: Results, table: Mapping[str, Mapping[str, Predictions]]) -> Report:
    classed = {name: each for name, each in results["experiments"].items() if each["classes"]}
    items = [*study_tables(results, brief=False), *(class_plots("classes", "", classed) if classed else ())]
    return with_common_items(f"A study of {', '.join(results['experiments'])}", items, results, table)


def over_splits(results: Results) -> str:
    first = next(iter(results["experiments"].values()))["test"]["recording"]["unanswered"]
    repeats, splits = len(first["values"]), len(results["config"]["seeds"])
    pooled = f"The predictions of {splits // repeats} folds are pooled. " * (splits > repeats)
    unit = "repeats" if pooled else "splits"
    return pooled + f"Mean ± standard deviation over {repeats} {unit}, with counts over all of them." * (
        repeats > 1
    )


def with_common_items(
    title: str,
    items: Sequence[Table | Plot],
    results: Results,
    table: Mapping[str, Mapping[str, Predictions]],
) -> Report:
    """Adds the numbers' plots, strides, errors by group, calibration, learning, what was left out, and the settings."""
    data, config, training, experiments = (
        results[name] for name in ("data", "config", "training", "experiments")
    )
    items = list(items)
    for number, name in enumerate(name for name, each in experiments.items() if not each["classes"]):
        items.append(number_plots(f"number_{number + 1}", name, table[name]["recording"]))
    items += stride_plots(results)
    items.append(
        group_table({name: each["errors"] for name, each in experiments.items()}, "All splits together.")
    )
    trust: dict[str, dict] = {}
    for name, each in experiments.items():
        if "trust" in each:
            trust.setdefault(each["target"][0], {})[name] = each["trust"]
    if trust:
        rows = [
            [name, mean_and_std(each["calibration_error"])]
            for by in trust.values()
            for name, each in by.items()
        ]
        caption = (
            "The expected calibration error of the answered test recordings, in bins of confidence 0.1 wide."
        )
        items += [
            Table("calibration", "Calibration", ["", "Error"], rows, caption),
            *trust_plots(trust, "Test recordings"),
        ]
    if learning := {name: each["learning"] for name, each in experiments.items() if "learning" in each}:
        items.append(learning_plot(learning))
    if data["excluded"]:
        items.append(
            Table(
                "excluded",
                "Recordings that are unusable or unlabelled",
                ["Recording", "Reason"],
                list(data["excluded"].items()),
            )
        )
    if refused := data.get("refused"):
        caption = "They count as unanswered in each split whose model refused them."
        items.append(
            Table(
                "refused",
                "Recordings unlike the training data",
                ["Recording", "Reason"],
                list(refused.items()),
                caption,
            )
        )
    settings = {
        "model": training["model"],
        **{name: value for name, value in config["model"].items() if name != "name"},
        "networks trained": training["networks"],
        "splits": config["seeds"],
        "data fingerprint": data["fingerprint"],
    }
    items.append(
        Table("settings", "Settings", ["Setting", "Value"], [(n, _listed(v)) for n, v in settings.items()])
    )
    marks = ["SYNTHETIC data"] * data["synthetic"] + ["LABELS SHUFFLED"] * bool(config.get("shuffle_labels"))
    return Report(title, f"{data['source']} Model: {training['model']}.", items, mark=", ".join(marks))


def _listed(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
