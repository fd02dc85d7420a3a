"""The gait report, made from what `results.json` holds: the paper's tables beside ours, and its figures."""

from collections.abc import Mapping
from typing import Any

from gaitav.report.gait_plots import gait_plots
from gaitav.report.page import Report
from gaitav.report.tables import Table, mean_and_std

__all__ = ["gait_report", "gait_tables"]

_METRICS = {
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "f1": "F1",
    "auc": "AUC",
    "balanced_accuracy": "Balanced acc.",
}
_TITLES = {"gender": "Table I: gender recognition", "age": "Table II: age recognition"}
# Sun, Lo and Lo, Tables I and II, in thousandths: mean and deviation of the first four metrics.
_PAPER = {
    "recording": {
        "gender_teen": ((739, 28), (766, 92), (713, 66), (744, 43)),
        "gender_adult": ((886, 25), (878, 53), (893, 58), (885, 26)),
        "gender_all": ((828, 28), (822, 40), (833, 42), (827, 29)),
        "age_female": ((843, 28), (785, 33), (896, 54), (827, 28)),
        "age_male": ((887, 26), (913, 29), (864, 37), (885, 26)),
        "age_all": ((866, 24), (849, 25), (880, 42), (857, 23)),
    },
    "window": {
        "gender_teen": ((702, 17), (728, 74), (676, 58), (706, 33)),
        "gender_adult": ((836, 16), (821, 55), (853, 52), (837, 19)),
        "gender_all": ((787, 15), (788, 36), (787, 28), (790, 19)),
        "age_female": ((775, 25), (728, 50), (814, 52), (743, 27)),
        "age_male": ((830, 19), (867, 26), (798, 33), (827, 19)),
        "age_all": ((802, 19), (798, 31), (806, 40), (787, 18)),
    },
}


def gait_report(results: Mapping[str, Any]) -> Report:
    data, config, training = results["data"], results["config"], results["training"]
    items: list[Any] = [*gait_tables(results), _errors_table(results), *gait_plots(results)]
    if data["excluded"]:
        items.append(
            Table("excluded", "Recordings left out", ["Recording", "Reason"], list(data["excluded"].items()))
        )
    settings = {
        "model": training["model"],
        **{name: value for name, value in config["model"].items() if name != "name"},
        "networks trained": training["networks"],
        "seeds": config["seeds"],
        "data fingerprint": data["fingerprint"],
    }
    rows = [(name, _listed(value)) for name, value in settings.items()]
    items.append(Table("settings", "Settings", ["Setting", "Value"], rows))
    return Report("Gender and age from a walk", f"{data['source']} Model: {training['model']}.", items)


def gait_tables(results: Mapping[str, Any]) -> list[Table]:
    """Tables I and II for the experiments that ran, their like for any validation subjects, and calibration."""
    tables = []
    for role in ("test", "validation"):
        for task in _TITLES:
            ran = {
                name: each
                for name, each in results["experiments"].items()
                if each["task"] == task and role in each
            }
            if ran:
                tables.append(
                    _table(task, role, ran, len(results["config"]["seeds"]), results["data"]["synthetic"])
                )
    return [*tables, _years_and_calibration(results)]


def _years_and_calibration(results: Mapping[str, Any]) -> Table:
    rows = [
        [f"Calibration error, {name}", mean_and_std(experiment["trust"]["calibration_error"])]
        for name, experiment in results["experiments"].items()
    ]
    for role in ("test", "validation"):
        if role in results.get("years", {}):
            rows.append([f"Mean age error in years, {role}", mean_and_std(results["years"][role], 2)])
    title = "Calibration and age in years" if "years" in results else "Calibration"
    caption = "Per test recording. The expected calibration error has bins of confidence 0.1 wide."
    return Table("calibration", title, ["Measure", _source(results["data"]["synthetic"])], rows, caption)


def _errors_table(results: Mapping[str, Any]) -> Table:
    measures = [(f"{name}, %", each["errors"], 100) for name, each in results["experiments"].items()]
    if "years" in results:
        measures.append(("Age error, years", results["years"]["errors"], 1))
    rows = []
    for band in measures[0][1]:
        for gender in ("female", "male", "unknown"):
            groups = [(errors[band].get(gender), unit) for _, errors, unit in measures]
            if subjects := max(group["subjects"] if group else 0 for group, _ in groups):
                cells = [f"{unit * group['mean']:.1f}" if group else "" for group, unit in groups]
                rows.append([band, gender, str(subjects), *cells])
    columns = ["Age", "Gender", "Subjects", *(name for name, *_ in measures)]
    caption = (
        f"The share of wrong decisions{', and the mean absolute error of age,' * ('years' in results)} on the test "
        "recordings of all splits together. Small groups' figures are rough."
    )
    return Table("errors", "Errors by age band and gender", columns, rows, caption)


def _source(synthetic: bool) -> str:
    return "synthetic" if synthetic else "this run"


def _table(task: str, role: str, experiments: Mapping[str, Any], splits: int, synthetic: bool) -> Table:
    rows = []
    for level, published in _PAPER.items():
        for name in (name for name in published if name in experiments and level in experiments[name][role]):
            experiment = experiments[name]
            ours = [mean_and_std(experiment[role][level][metric]) for metric in _METRICS]
            rows.append([level, experiment["group"], _source(synthetic), *ours])
            if role == "test":
                theirs = [
                    mean_and_std({"mean": mean / 1000, "std": std / 1000}) for mean, std in published[name]
                ]
                rows.append(["", "", "paper", *theirs, "", ""])
    spread = f"Mean ± standard deviation over {splits} splits" if splits > 1 else "One split"
    caption = f"{spread}, on {role} subjects. The positive class is {experiment['classes'][1]}."
    if role == "test":
        caption += " The paper's rows are for 640 subjects of OU-ISIR's automatically extracted part."
    name, title = (task, _TITLES[task]) if role == "test" else (f"{task}_{role}", f"{_TITLES[task]} ({role})")
    return Table(name, title, ["Per", "Group", "Source", *_METRICS.values()], rows, caption)


def _listed(value: Any) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
