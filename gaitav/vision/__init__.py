"""Faces: detection, aligned 64x80 crops, eigenfaces and fisherfaces. See docs/faces.md."""

from gaitav.vision.align import CROP_EYES, CROP_SHAPE, align_face
from gaitav.vision.detect import Detection, detect_face
from gaitav.vision.faces import Face, crop_face, find_face, read_faces
from gaitav.vision.features import fit_eigenfaces, fit_fisherfaces, project_faces

__all__ = [
    "CROP_EYES",
    "CROP_SHAPE",
    "Detection",
    "Face",
    "align_face",
    "crop_face",
    "detect_face",
    "find_face",
    "fit_eigenfaces",
    "fit_fisherfaces",
    "project_faces",
    "read_faces",
]
