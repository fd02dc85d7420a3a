import numpy as np
import pytest

from gaitav.errors import GaitavError
from gaitav.vision import align_face, crop_face, detect_face, find_face

GREY = np.full((60, 60, 3), 128, np.uint8)
EYES = np.array([[20.0, 20], [40, 20]])


@pytest.mark.parametrize("call", [detect_face, find_face, lambda image: crop_face(image, EYES)])
def test_an_array_that_no_file_would_give_is_refused(call):
    rgba = np.dstack([GREY, GREY[..., 0]])
    for image in (GREY / 255, GREY * np.nan, GREY[..., 0], rgba, GREY.T, GREY[None], GREY[:0]):
        with pytest.raises(GaitavError, match="it must be RGB uint8"):
            call(image)
    with pytest.raises(GaitavError, match="40000x1 is past the limit"):
        call(np.zeros((1, 40_000, 3), np.uint8))


def test_the_thinnest_images_have_no_face():
    assert [find_face(np.zeros((*shape, 3), np.uint8)) for shape in [(1, 32_000), (32_000, 1)]] == [None] * 2


def test_align_face_hides_neither_colour_nor_nan():
    with pytest.raises(GaitavError, match="must be grey"):
        align_face(GREY, EYES)
    image = np.ones((60, 60))
    image[0, 0] = np.nan
    assert np.isnan(align_face(image, EYES)).all()
