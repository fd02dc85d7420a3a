import threading

import numpy as np
import pytest

from gaitav.io.cache import forget_manifests
from gaitav_datasets.base import FingerprintedBuilder, array_feature, tfds


class Ramps(FingerprintedBuilder, skip_registration=True):
    generated = False

    def _info(self):
        features = tfds.features.FeaturesDict({"ramp": array_feature((None,), np.float32)})
        return tfds.core.DatasetInfo(builder=self, features=features, metadata=tfds.core.MetadataDict())

    def _generate_examples(self):
        self.generated, self.info.metadata["note"] = True, "kept"
        return ((size, {"ramp": np.arange(size, dtype=np.float32)}) for size in (10, 100))


def prepares(cache):
    builder = Ramps(fingerprint="f", data_dir=cache)
    assert sorted(example["ramp"].sum() for example in builder.examples()) == [45, 4950]
    assert builder.info.metadata == {"note": "kept"}
    return builder.generated


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.write_bytes(file.read_bytes()[:9]),
        lambda file: file.write_bytes(bytes(file.stat().st_size)),
        lambda file: file.unlink(),
    ],
    ids=["truncated", "zeroed", "missing"],
)
def test_a_cache_with_any_file_damaged_is_rebuilt_in_silence(tmp_path, capfd, damage):
    assert prepares(tmp_path)
    for name in ("*.array_record*", "dataset_info.json", "features.json", "metadata.json", "*.sha256"):
        assert not prepares(tmp_path)
        damage(next(tmp_path.rglob(name)))
        assert prepares(tmp_path)
    assert capfd.readouterr() == ("", "")


class Interrupted(Ramps, skip_registration=True):
    def _generate_examples(self):
        other = threading.Thread(target=print, args=["from another thread"])
        other.start()
        other.join()
        return super()._generate_examples()


def test_other_threads_are_heard_while_a_cache_is_prepared(tmp_path, capfd):
    Interrupted(fingerprint="f", data_dir=tmp_path).download_and_prepare()
    assert capfd.readouterr() == ("from another thread\n", "")


def test_only_copies_of_manifests_are_forgotten(tmp_path, monkeypatch):
    monkeypatch.setenv("GAITAV_CACHE", str(tmp_path))
    forget_manifests()
    for name in ("a/manifest_gait", "b/manifest_audio_visual", "b/ravdess"):
        (tmp_path / "datasets" / name / "1.0.0").mkdir(parents=True)
    forget_manifests()
    assert [path.name for path in tmp_path.glob("datasets/*/*")] == ["ravdess"]
