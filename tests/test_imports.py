"""Imports follow the data, from files to reports. A module may import its own layer and those before it."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# The longest name that a module starts with gives its layer.
LAYERS = {
    "basics": "errors settings profiles progress spans cluster cores parallel devices",
    "files and the data set": "io targets evaluation.splits",
    "predictions and metrics": "evaluation fusion io.predictions io.outcomes",
    "features": "audio vision gait subspace kernels svm svm_solver audio_visual.robust audio_visual.robust_face "
    "audio_visual.robust_voice audio_visual.robust_training",
    "inputs": "inputs",
    "training": "training methods.base methods.modules gait.walk_network gait.walk_learner gait.classifier "
    "networks",
    "methods": "methods gait.walker gait.embeddings gait.fine_tuning gait.ensemble gait.per_experiment "
    "networks.ensemble networks.fitting networks.methods",
    "reports": "report",
    "stored models": "methods.stored methods.format1",
    "studies": "study",
    "papers": "audio_visual gait.joint gait.protocol gait.report gait.experiment gait.sweep",
    "data sets": "gaitav_datasets",
    "library": "catalogue pipeline library estimators",
    "commands": "commands __main__ experiments",
}
RANKS = {name: rank for rank, names in enumerate(LAYERS.values()) for name in names.split()}
MODULES = {
    ".".join(path.relative_to(top).with_suffix("").parts).removesuffix(".__init__"): path
    for top, package in [(ROOT, "gaitav"), (ROOT, "experiments"), (ROOT / "datasets", "gaitav_datasets")]
    for path in (top / package).rglob("*.py")
}


def rank(module):
    name = module.removeprefix("gaitav.") + "."
    return (
        -1
        if module == "gaitav"
        else RANKS[max((each for each in RANKS if name.startswith(each + ".")), key=len)]
    )


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            named = [f"{node.module}.{each.name}" for each in node.names]
            yield from (name if name in MODULES else node.module for name in named)
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_go_one_way(layer):
    own = [module for module in MODULES if rank(module) == list(LAYERS).index(layer)]
    backward = {
        (module, other)
        for module in own
        for other in imports(MODULES[module])
        if other in MODULES and rank(other) > rank(module)
    }
    assert own and not backward
