"""Your own recordings, end to end: train, save, load and predict. See docs/own_recordings.md.

Importing this loads no JAX. Each modality's libraries load when a file needs them.
"""

from gaitav.inputs.reading import Reading
from gaitav.io.manifest import read_manifest
from gaitav.methods.model import Model
from gaitav.methods.stored import load_model, save_model
from gaitav.pipeline.prediction import Prediction, predict_files, predict_manifest
from gaitav.pipeline.training import Training, train_model

__all__ = [
    "Model",
    "Prediction",
    "Reading",
    "Training",
    "load_model",
    "predict_files",
    "predict_manifest",
    "read_manifest",
    "save_model",
    "train_model",
]
