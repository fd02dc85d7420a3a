import csv
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_images

from gaitav.vision import crop_face, detect_face, find_face, read_faces
from gaitav.vision.detect import place_eyes
from gaitav.vision.search import Place, find_all_faces, find_main_faces
from gaitav.vision.synthetic import draw_looks, drawn_eyes, photograph


@pytest.fixture(scope="module")
def photo():
    rng = np.random.default_rng(0)
    return photograph(rng, draw_looks(rng, male=True))


def eye_error(found, true):
    return np.linalg.norm(found - true, axis=1).max() / np.linalg.norm(true[1] - true[0])


def resized(image, side):
    return np.array(Image.fromarray(image).resize((side, side)))


def test_the_eyes_are_on_the_drawn_pupils(photo):
    face = find_face(photo)
    assert face.others == 0
    assert face.crop.dtype == np.float32
    for x, y in face.eyes.round().astype(int):
        assert photo[y - 2 : y + 3, x - 2 : x + 3].mean() < 100
    assert face.crop[21:23, [16, 17, 46, 47]].mean() < 0.6 * face.crop[30:36].mean()


@pytest.mark.parametrize("degrees", [-40, 15, 90, 180])
def test_the_eyes_follow_a_tilted_head(photo, degrees):
    tilted = np.array(
        Image.fromarray(photo).rotate(degrees, Image.Resampling.BICUBIC, fillcolor=(190, 195, 200))
    )
    expected = (detect_face(photo).eyes - 127.5) @ [1, 1j] * np.exp(-1j * np.radians(degrees))
    assert eye_error(detect_face(tilted).eyes - 127.5, np.column_stack([expected.real, expected.imag])) < 0.06


@pytest.mark.parametrize(("side", "gain"), [(100, 1), (3500, 1), (256, 0.15)])
def test_size_and_light_do_not_move_the_eyes(photo, side, gain):
    found = detect_face(resized(np.uint8(photo * gain), side))
    assert eye_error((found.eyes + 0.5) * 256 / side - 0.5, detect_face(photo).eyes) < 0.08


@pytest.mark.parametrize("width", [600, 3000])
def test_the_largest_of_several_faces_is_taken(photo, width):
    scene = np.full((400, width, 3), 190, np.uint8)
    scene[:200, :200], scene[100:356, 300:556] = resized(photo, 200), photo
    found = detect_face(scene)
    assert eye_error(found.eyes - [300, 100], detect_face(photo).eyes) < 0.06
    assert found.others == 1


def test_a_far_smaller_face_is_listed_but_is_no_rival(photo):
    scene = np.full((800, 1000, 3), 190, np.uint8)
    scene[:, :800], scene[:160, 840:] = resized(photo, 800), resized(photo, 160)
    large, small = find_all_faces(scene)
    assert large.side / small.side == pytest.approx(5, rel=0.15)
    assert abs(small.centre - (920 + 80j)) < 15
    assert detect_face(scene).others == 0


@pytest.mark.parametrize("level", [0, 128])
@pytest.mark.parametrize("centre", [50 + 50j, 0j])
def test_any_place_gets_eyes_that_can_be_cropped(level, centre):
    blank = np.full((100, 100, 3), level, np.uint8)
    eyes = place_eyes(blank, Place(centre, 60 + 0j, 1.3, 0.8))
    np.testing.assert_allclose(eyes[1] - eyes[0], [24, 0], atol=0.1)
    np.testing.assert_allclose(crop_face(blank, eyes), level / 255, atol=0.01)


def test_drawn_faces_know_their_eyes():
    for seed in range(4):
        drawn = photograph(np.random.default_rng(seed), draw_looks(np.random.default_rng(9), seed % 2 == 1))
        assert eye_error(detect_face(drawn).eyes, drawn_eyes(np.random.default_rng(seed))) < 0.04


def test_no_face_is_none():
    rng = np.random.default_rng(0)
    noise = [rng.integers(0, 256, (*shape, 3), np.uint8) for shape in [(1, 1), (2, 900), (240, 320)]]
    for image in [*load_sample_images().images, *noise, np.zeros((100, 100, 3), np.uint8)]:
        assert find_face(image) is None


def test_threads_give_the_same_crops(photo):
    images = [resized(photo, side) for side in range(120, 240, 15)]
    with ThreadPoolExecutor(2) as pool:
        for face, image in zip(pool.map(find_face, images), images, strict=True):
            np.testing.assert_array_equal(face.crop, find_face(image).crop)


def test_every_london_face_is_found(real_data):
    folder, errors = real_data("london_faces"), []
    rows = list(csv.DictReader((folder / "index.csv").read_text().splitlines()))
    assert len(rows) == 204
    for row in rows:
        (face,) = read_faces(folder / row["file"])
        assert face is not None, row["file"]
        if row["eye_imgleft_x"]:
            true = [[float(row[f"eye_img{side}_{axis}"]) for axis in "xy"] for side in ("left", "right")]
            errors.append(eye_error(face.eyes, np.array(true)))
    assert np.median(errors) < 0.03
    assert max(errors) < 0.12


def test_london_faces_are_set_upright_from_any_tilt(real_data):
    files = sorted((real_data("london_faces") / "neutral_front").glob("*.jpg"))
    for file, degrees in zip(files[::2], range(0, 360, 15), strict=False):
        (place,) = find_main_faces(np.array(Image.open(file).reduce(2).rotate(degrees, fillcolor="white")))
        assert abs(np.angle(place.top_edge * np.exp(1j * np.radians(degrees)), deg=True)) < 30, file.name


def test_every_grid_video_gives_five_faces(real_data):
    videos = [read_faces(path) for path in sorted(real_data("grid_samples").glob("*.mpg"))]
    assert [sum(face is not None for face in faces) for faces in videos] == [5] * 10
