import json
import shutil
from typing import NamedTuple

import numpy as np
import pytest

from gaitav.errors import GaitavError
from gaitav.io import checkpoints
from gaitav.io.checkpoints import (
    DamagedCheckpointError,
    is_verified,
    latest_checkpoint,
    load_checkpoint,
    remove_folder,
    save_checkpoint,
)
from gaitav.io.paths import as_path


class Settings(NamedTuple):
    rate: float
    decay: float


WEIGHTS = np.random.default_rng(0).random(5000, np.float32)
TREE = {"variables": {"w": WEIGHTS, "none": {}}, "settings": Settings(0.5, 2), "state": tuple(range(12))}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    save_checkpoint(folder := tmp_path_factory.mktemp("network"), TREE)
    return folder / "final"


@pytest.fixture
def path(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "final")


def edit(file, change):
    change(content := json.loads(file.read_text()))
    file.write_text(json.dumps(content))


def zero_weights(path):
    file = max(path.rglob("d/*"), key=lambda file: file.stat().st_size)
    file.write_bytes(file.read_bytes().replace(WEIGHTS[100:200].tobytes(), bytes(400)))


def drop_leaf(name):
    return lambda path: edit(path / "_METADATA", lambda content: content["tree_metadata"].pop(name))


DAMAGE = {
    "zeroed weights": zero_weights,
    "no arrays": lambda path: shutil.rmtree(path / "ocdbt.process_0"),
    "a lost leaf": drop_leaf("('settings', 'rate')"),
    "no checksum in the tree": drop_leaf("('_sha256',)"),
    "no checksum beside it": lambda path: edit(
        path / "_CHECKPOINT_METADATA", lambda content: content["custom_metadata"].clear()
    ),
    "no metadata": lambda path: (path / "_CHECKPOINT_METADATA").unlink(),
    "deleted": shutil.rmtree,
}


def test_the_tree_comes_back_without_its_checksum(path):
    tree = load_checkpoint(path)
    np.testing.assert_equal(tree, {**TREE, "settings": {"rate": 0.5, "decay": 2}, "state": list(range(12))})
    assert is_verified(path)


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_one_is_refused_and_can_be_saved_again(path, damage):
    damage(path)
    with pytest.raises(DamagedCheckpointError, match=f"{path} is missing or damaged"):
        load_checkpoint(path)
    remove_folder(path)
    assert latest_checkpoint(path.parent) is None
    save_checkpoint(path.parent, {"value": 7})
    assert load_checkpoint(path) == {"value": 7}


def test_one_from_before_checksums_loads_unverified(tmp_path):
    checkpoints._checkpointer().save(tmp_path / "final", {"w": WEIGHTS})
    np.testing.assert_equal(load_checkpoint(tmp_path / "final"), {"w": WEIGHTS})
    assert not is_verified(tmp_path / "final")


def test_in_a_bucket_damage_is_told_from_a_lost_connection(bucket, monkeypatch):
    def fail(*args, **options):
        raise ConnectionError("timed out")

    save_checkpoint(folder := as_path("gs://bucket/network"), TREE)
    assert is_verified(folder / "final")
    with (
        monkeypatch.context() as patch,
        pytest.raises(GaitavError, match=r"cannot read .*timed out") as error,
    ):
        patch.setattr(bucket, "_open", fail)
        load_checkpoint(folder / "final")
    assert not isinstance(error.value, DamagedCheckpointError)
    bucket.store.update({k: v.replace(WEIGHTS[:9].tobytes(), bytes(36)) for k, v in bucket.store.items()})
    with pytest.raises(DamagedCheckpointError, match="not what was saved"):
        load_checkpoint(folder / "final")
    remove_folder(folder / "final")
    assert not bucket.store
