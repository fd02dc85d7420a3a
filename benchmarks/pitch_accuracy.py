"""Gross pitch error and voicing error of gaitav, Praat and RAPT, against the FDA laryngograph.

Each reference value is compared with a tracker's nearest frame. A peer gets, for each error apart,
the time offset that is best for it on the very sentences scored; gaitav gets no offset.

    python -m benchmarks.pitch_accuracy
"""

import itertools
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np
from absl import app, flags
from scipy import signal

from benchmarks.measure import data_dir, show
from benchmarks.speech_peers import MAX_F0, MIN_F0, praat, rapt
from gaitav import audio
from gaitav.audio.degrade import add_noise
from gaitav.io.media import read_audio

SENTENCES = flags.DEFINE_enum("sentences", "even", ["even", "odd"], "gaitav was tuned on the odd ones.")

RATE = 20_000
REFERENCE_STEP = 0.015
PEER_OFFSETS = np.arange(-15, 16) / 1000 + 1e-5  # Just off the millisecond, so that no two frames tie.
NOISE_DRAWS = 4


class Clip(NamedTuple):
    waveform: np.ndarray
    times: np.ndarray
    f0: np.ndarray


def read_sentences(folder: Path, speaker: str) -> Iterator[Clip]:
    for path in sorted(folder.glob(f"{speaker}*.flac")):
        if int(path.stem[2:]) % 2 == (SENTENCES.value == "odd"):
            f0 = np.loadtxt(path.with_suffix(".f0ref"))
            yield Clip(read_audio(path, RATE), REFERENCE_STEP * np.arange(len(f0)), f0)


def in_noise(clip: Clip, noise: np.ndarray, rng: np.random.Generator) -> Clip:
    start = rng.integers(len(noise) - len(clip.waveform))
    return clip._replace(waveform=add_noise(clip.waveform, noise[start : start + len(clip.waveform)], 10))


def played_at(clip: Clip, speed: Fraction) -> Clip:
    """Faster or slower, like a tape. Reference values that leave the search range are not scored."""
    f0 = clip.f0 * float(speed)
    kept = (f0 == 0) | ((f0 >= MIN_F0) & (f0 <= MAX_F0))
    waveform = signal.resample_poly(clip.waveform, speed.denominator, speed.numerator)
    return Clip(waveform, clip.times[kept] / float(speed), f0[kept])


def synthetic_vowel(low: float, high: float, rng: np.random.Generator) -> Clip:
    """Half a second of a gliding vowel between pauses, in white noise at 20 dB."""
    start = rng.uniform(low, high)
    f0 = np.geomspace(start, np.clip(start * rng.lognormal(0, 0.15), low, high), RATE // 2)
    harmonics = np.arange(1, 5000 // f0.max())
    source = np.sin(np.outer(2 * np.pi * np.cumsum(f0) / RATE, harmonics)) @ harmonics ** -rng.uniform(
        0.5, 1.5
    )
    formants = rng.uniform([280, 900, 2400, 3300], [850, 2200, 3000, 4200])
    poles = np.exp((2j * formants - rng.uniform(60, 160, 4)) * np.pi / RATE)
    vowel = np.pad(signal.lfilter([1], np.poly([*poles, *poles.conj()]).real, source), RATE // 4)
    waveform = add_noise(0.05 * vowel / vowel.std(), rng.standard_normal(len(vowel)), 20)
    every = round(REFERENCE_STEP * RATE)
    return Clip(waveform, np.arange(0, len(vowel), every) / RATE, np.pad(f0, RATE // 4)[::every])


def conditions(data: Path) -> Iterator[tuple[str, list[Clip]]]:
    rng = np.random.default_rng(0)
    man, woman = (list(read_sentences(data / "fda_pitch", speaker)) for speaker in ("rl", "sb"))
    if not (man and woman):
        raise app.UsageError(f"{data / 'fda_pitch'} lacks the FDA sentences: set --data_dir")
    cafe = read_audio(data / "noise" / "coffee-shop.ogg", RATE)
    yield "Clean", man + woman
    yield "Cafe noise added at 10 dB", [in_noise(clip, cafe, rng) for clip in (man + woman) * NOISE_DRAWS]
    yield "The man, slowed to 2/3", [played_at(clip, Fraction(2, 3)) for clip in man]
    yield "The woman, sped up by 3/2", [played_at(clip, Fraction(3, 2)) for clip in woman]
    for low, high in itertools.pairwise([60, 80, 125, 250, 400, 500]):
        yield f"Synthetic vowels, {low}-{high} Hz", [synthetic_vowel(low, high, rng) for _ in range(40)]


def errors(tracks: list, clips: list[Clip], offset: float) -> tuple[float, float]:
    """In percent: F0 off by over 20% where both say voiced, and voicing that differs, over all frames."""
    reference = np.concatenate([clip.f0 for clip in clips])
    estimate = np.concatenate(
        [
            f0[np.searchsorted((times[1:] + times[:-1]) / 2, clip.times + offset)]
            for (times, f0, *_), clip in zip(tracks, clips, strict=True)
        ]
    )
    both = (estimate > 0) & (reference > 0)
    gross = np.abs(estimate[both] / reference[both] - 1) > 0.2
    return 100 * gross.mean(), 100 * np.mean((estimate > 0) != (reference > 0))


def main(_: list[str]) -> None:
    rows = []
    for name, clips in conditions(data_dir()):
        waveforms = [clip.waveform for clip in clips]
        ours = errors(audio.extract(audio.pitch, waveforms, RATE, min_f0=MIN_F0, max_f0=MAX_F0), clips, 0)
        peers = []
        for peer in (praat, rapt):
            tracks = [peer(waveform, RATE) for waveform in waveforms]
            peers.append(np.min([errors(tracks, clips, offset) for offset in PEER_OFFSETS], axis=0))
        best = np.min(peers, axis=0)
        ratios = " / ".join(f"{a / b:.2f}" if b else "-" for a, b in zip(ours, best, strict=True))
        voiced = np.concatenate([clip.f0[clip.f0 > 0] for clip in clips])
        cells = [f"{gross:.2f} / {voicing:.2f}" for gross, voicing in (ours, *peers)]
        spread = "{:.0f}-{:.0f}".format(*np.percentile(voiced, [1, 99]))
        rows.append([name, spread, len(voiced), *cells, ratios, "yes" if (ours <= best).all() else "no"])
    print(f"Gross pitch error / voicing error, in percent; {SENTENCES.value} sentences\n")
    headers = ["Condition", "F0, Hz", "Voiced frames", "gaitav", "Praat", "RAPT", "Over the better peer"]
    show(rows, [*headers, "No worse"])


if __name__ == "__main__":
    app.run(main)
