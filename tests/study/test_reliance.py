"""Mean strides and reliance, on the simulator. The systems are written by hand, so what they use is known."""

import json
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gaitav import Corpus, Method, Target
from gaitav.gait.body_frame import body_walk
from gaitav.gait.simulator import simulate_recordings
from gaitav.gait.strides import CHANNELS, aligned, find_stride
from gaitav.methods.base import Fit
from gaitav.report.stride_plots import stride_plots
from gaitav.study.design import Design, plan_studies
from gaitav.study.run import run_plan
from gaitav.study.stride_importance import Judge, groups_of, mean_strides, measure_reliance
from gaitav.targets import AGE, GENDER
from gaitav.training.steps import Progress

TIME = np.arange(400) / 100


class Linear(NamedTuple):
    """A linear discriminant of `measure(walk)`."""

    target: Target
    measure: object
    centre: np.ndarray
    weights: np.ndarray

    @classmethod
    def fitted(cls, target, measure, walks, values):
        features = np.array([measure(walk) for walk in walks])
        centre = features.mean(axis=0)
        weights = np.linalg.lstsq(features - centre[None], values - np.mean(values), rcond=1e-3)[0]
        return cls(target, measure, centre, weights)

    def answer(self, inputs):
        scores = np.array([(self.measure(walks[0]) - self.centre) @ self.weights for walks in inputs])
        second = 1 / (1 + np.exp(-8 * scores))
        return {
            self.target.name: np.c_[1 - second, second]
            if self.target.classes
            else np.c_[scores, scores, scores]
        }


def gains(walk):
    return np.log(body_walk(walk).signal.std(axis=0) + 1e-6)


def spreads(walk):
    return walk.std(axis=0)


def extremes(walk):
    """Blind to where in the stride they are."""
    return np.percentile(body_walk(walk).signal, [2, 98], axis=0).ravel()


def reliance_of(target, measure, walks, values, judged=24):
    """Trained on the first half, and measured on the second."""
    ids, half = [str(n) for n in range(len(walks))], len(walks) // 2
    system = Linear.fitted(target, measure, walks[:half], values[:half])
    strides = dict(zip(ids, aligned(list(map(find_stride, walks))), strict=True))
    groups = groups_of(target, dict(zip(ids, values, strict=True)), strides)
    return groups, measure_reliance(target, groups, [Judge(lambda: system, frozenset(ids[half:]))], judged)


def drawn_walk(random, bump=0.0, thigh=False):
    """With a wandering cadence and any mounting. The upward peak that starts a stride is at phase 0."""
    phase = random.uniform(0.75, 1.25) * TIME + 0.02 * np.sin(1.5 * TIME) + random.random()
    angle = 2 * np.pi * phase
    pitch = 0.2 * np.sin(2 * angle) + bump * np.exp(60 * (np.cos(angle - 2 * np.pi * 0.35) - 1))
    channels = [
        pitch + thigh * 2 * np.sin(angle),
        0.4 * np.cos(angle),
        0.2 * np.sin(3 * angle),
        0.1 * np.sin(angle),
        0.25 * np.cos(2 * angle) + 0.06 * np.cos(4 * angle) + thigh * 0.3 * np.cos(angle),
        -0.2 * np.sin(2 * angle),
    ]
    body = np.stack(channels, axis=1) * random.lognormal(0, 0.05, (1, 6)) + random.normal(
        0, 0.02, (len(TIME), 6)
    )
    body[:, 4] += 1
    return body @ np.kron(np.eye(2), Rotation.random(rng=random).as_matrix()), phase


@pytest.mark.parametrize(("thigh", "channels"), [(False, 6), (False, 3), (True, 6), (True, 3)])
def test_the_phase_is_found_whatever_the_mounting_and_the_side(thigh, channels):
    random = np.random.default_rng(0)
    walks, phases = zip(*(drawn_walk(random, thigh=thigh) for _ in range(12)), strict=True)
    for walk in walks[::3] if thigh else ():  # the other pocket
        walk[:, 3:] *= -1
    strides = aligned([find_stride(walk[:, -channels:]) for walk in walks])
    errors = [(stride.phase - phase + 0.5) % 1 - 0.5 for stride, phase in zip(strides, phases, strict=True)]
    assert np.abs(errors).max() < 0.04
    curves = np.array([stride.curves for stride in strides])
    np.testing.assert_allclose(curves[:, 25, CHANNELS.index("sideways")], 0.1, atol=0.03)
    assert np.isnan(curves[..., :3]).all() == (channels == 3)
    assert find_stride(walks[0][:70]) is None


def test_gender_rests_on_the_channels_that_the_simulator_changes():
    recordings = simulate_recordings(160)[::2]
    values = GENDER.values(each.subject for each in recordings)
    groups, reliance = reliance_of(GENDER, gains, [each.signal for each in recordings], values)
    by_channel = dict(zip(CHANNELS, reliance["channels"]["mean"], strict=True))
    changed, others = (
        [by_channel[name] for name in names] for names in (CHANNELS[1:4], ("pitch", "forward"))
    )
    assert min(changed) > 2 * np.abs(others).max()
    women, men = (
        {name: np.std(curve) for name, curve in each["mean"].items()}
        for each in mean_strides(groups).values()
    )
    assert women["yaw"] > men["yaw"] and women["roll"] > men["roll"] and women["sideways"] < men["sideways"]


@pytest.mark.parametrize("target", [Target("bump", "bump", ("no", "yes")), Target("bump", "bump")])
def test_reliance_peaks_at_a_planted_effect(target):
    random = np.random.default_rng(1)
    values = np.arange(48.0) % 2 if target.classes else random.random(48)
    walks = [drawn_walk(random, -0.5 * value)[0] for value in values]
    _, reliance = reliance_of(target, extremes, walks, values, judged=8)
    for kind, peak in {"channels": CHANNELS.index("pitch"), "parts": 3}.items():
        losses = reliance[kind]["mean"]
        assert losses[peak] > 3 * np.abs(np.delete(losses, peak)).max()


def test_small_groups_are_not_shown():
    strides = dict.fromkeys(map(str, range(20)), find_stride(simulate_recordings(1)[0].signal))

    def names(target, values):
        return [
            group.name
            for group in groups_of(target, dict(zip(strides, map(float, values), strict=False)), strides)
        ]

    assert names(GENDER, [0] * 16 + [1] * 4) == names(AGE, [30] * 20) == names(AGE, []) == []
    assert names(AGE, [30] * 15 + [40] * 5) == ["up to 30", "from 40"]


class Watched(Method):
    """Passes for a network, and fails if a system is shown a walk that it trained on."""

    def fit(self, examples, tasks, trainer):
        walks = [each[0] for each in examples.features]
        return [self._fit(walks, GENDER.values(examples.subjects), task) for task in tasks]

    def _fit(self, walks, values, task):
        trained = [walk for walk, train in zip(walks, task.train, strict=True) if train]
        system, starts = (
            Linear.fitted(GENDER, spreads, trained, values[task.train]),
            {w[0].tobytes() for w in trained},
        )

        def measure(walk):
            assert walk[0].tobytes() not in starts
            return system.measure(walk)

        progress = [Progress(np.ones(400), np.ones(400))]
        return Fit(lambda: system._replace(measure=measure), system.answer([[w] for w in walks]), progress)


@pytest.mark.parametrize(("scheme", "channels"), [("holdout", 6), ("loso", 3), ("holdout", 5)])
def test_a_run_measures_on_test_subjects(tmp_path, monkeypatch, scheme, channels):
    reports = []
    monkeypatch.setattr("gaitav.study.run.write_report", lambda folder, report: reports.append(report))
    recordings = [replace(each, signal=each.signal[:, -channels:]) for each in simulate_recordings(20)[::2]]
    corpus = Corpus("SYNTHETIC walks", recordings, synthetic=True)
    seeds = [0, 1] if scheme == "holdout" else None
    (plan,) = plan_studies(corpus, [[Watched()]], Design(("gender",), scheme=scheme), seeds)
    run_plan(plan, tmp_path)
    results = json.loads((tmp_path / "results.json").read_text())
    if channels == 5:
        assert "strides" not in results
        return
    gender = results["strides"]["targets"]["gender"]
    assert [len(group["mean"]) for group in gender["groups"].values()] == [channels] * 2
    assert gender["reliance"]["walks"] >= 8
    (plot,) = (item for item in reports[0].items if item.name == "strides_1")
    assert (
        len(plot.figure.axes) == channels + 2
        and "not cause" in plot.caption
        and "SYNTHETIC" in reports[0].mark
    )
    gender["reliance"] = None
    assert len(stride_plots(results)[0].figure.axes) == channels
