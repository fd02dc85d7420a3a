import struct
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pillow_heif
import pytest
import soundfile
from PIL import Image

from gaitav.errors import GaitavError
from gaitav.io import limits
from gaitav.io.media import is_image, read_audio, read_frames, read_image, read_pictures, track_kinds

RNG = np.random.default_rng(0)
PICTURE = RNG.integers(0, 256, (24, 32, 3), dtype=np.uint8)


def tone(rate, seconds=2.0, hertz=440):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate)).astype(np.float32)


def record(path, audio=None, video=None, frames=50, samples=None, rotation=None, aspect=None, **options):
    """Frame i is grey at level 20 + 4 i, with a white top left corner."""
    with av.open(f"file:{path}", "w", options=options) as file:
        sound = audio and file.add_stream(audio, 48000, layout="mono")
        if video:
            track = file.add_stream(
                video, 25, width=64, height=48, gop_size=8, max_b_frames=2 * (video != "libvpx")
            )
            if video.startswith("mpeg"):
                track.codec_context.qmax = 2
            if rotation:
                track.set_display_rotation(*rotation)
            if aspect:
                track.codec_context.sample_aspect_ratio = aspect
            for i in range(frames):
                pixels = np.full((48, 64, 3), 20 + 4 * i, np.uint8)
                pixels[:16, :16] = 255
                file.mux(track.encode(av.VideoFrame.from_ndarray(pixels)))
            file.mux(track.encode())
        if sound:
            frame = av.AudioFrame.from_ndarray(
                (tone(48000) if samples is None else samples)[None], "flt", "mono"
            )
            frame.rate, frame.pts = 48000, 0
            file.mux(sound.encode(frame) + sound.encode())
    return path


def frame_numbers(frames):
    return np.round((frames[:, 30:, 30:].mean((1, 2, 3)) - 20) / 4 + 0.2).tolist()


def refused(read, path, cause, **settings):
    with pytest.raises(GaitavError, match=cause) as error:
        read(path, **settings)
    assert str(error.value).startswith(f"{path}: ")


AUDIO = {
    "wav": "pcm_s24le",
    "aiff": "pcm_s16be",
    "flac": "flac",
    "mp3": "libmp3lame",
    "m4a": "aac",
    "ogg": "libopus",
    "webm": "libopus",
}
VIDEO = [
    ("mp4", "libx264"),
    ("mkv", "libx264"),
    ("ts", "libx264"),
    ("webm", "libvpx"),
    ("avi", "mpeg4"),
    ("mpg", "mpeg1video"),
    ("mpg", "mpeg2video"),
]


@pytest.mark.parametrize(("suffix", "codec"), AUDIO.items())
def test_every_audio_format_gives_the_tone(tmp_path, suffix, codec):
    x = read_audio(record(tmp_path / f"a.{suffix}", codec))
    assert x.dtype == np.float32
    assert len(x) == pytest.approx(32000, abs=400)
    assert np.std(x[4000:28000] - tone(16000)[4000:28000]) < 0.015


def test_samples_are_exact_at_the_file_s_own_rate(tmp_path):
    samples = RNG.integers(-(2**15), 2**15, 70001, dtype=np.int16)
    soundfile.write(tmp_path / "a.flac", samples, 20000)
    np.testing.assert_array_equal(read_audio(tmp_path / "a.flac", 20000), samples / 2**15)


@pytest.mark.parametrize("rate", [8000, 44100, 96000])
def test_resampling_keeps_time_and_level_without_aliasing(tmp_path, rate):
    soundfile.write(tmp_path / "a.wav", tone(rate) + (rate > 22000) * tone(rate, hertz=11000), rate, "FLOAT")
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav")[200:-200], tone(16000)[200:-200], atol=1e-3)


@pytest.mark.parametrize(
    ("gains", "mono"),
    [((1, 0), 1), ((0, 1), 1), ((1, 0.5), 0.75), ((1, -1), 1), ((0, 0), 0), ((0,) * 7 + (1,), 1)],
)
def test_channels_mix_without_losing_the_sound(tmp_path, gains, mono):
    soundfile.write(tmp_path / "a.wav", np.outer(tone(16000), gains), 16000, "FLOAT")
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav"), mono * tone(16000), atol=1e-6)


def test_tags_need_not_be_utf8(tmp_path):
    with soundfile.SoundFile(path := tmp_path / "a.wav", "w", 16000, 1) as file:
        file.title = "cafe"
        file.write(tone(16000))
    path.write_bytes(path.read_bytes().replace(b"cafe", "café".encode("latin-1")))
    assert len(read_audio(path)) == 32000


def test_joined_files_may_change_rate(tmp_path):
    for name, rate in (("a", 48000), ("b", 22050)):
        with av.open(str(tmp_path / name), "w", "adts") as file:
            track, frame = (
                file.add_stream("aac", rate),
                av.AudioFrame.from_ndarray(tone(rate)[None], "flt", "mono"),
            )
            frame.rate = rate
            file.mux(track.encode(frame) + track.encode())
    (tmp_path / "ab.aac").write_bytes((tmp_path / "a").read_bytes() + (tmp_path / "b").read_bytes())
    assert len(read_audio(tmp_path / "ab.aac")) / 16000 == pytest.approx(4, abs=0.2)


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_written_to_a_pipe_is_whole(tmp_path, size):
    soundfile.write(path := tmp_path / "a.wav", tone(16000), 16000)
    data = bytearray(path.read_bytes())
    data[4:8] = data[40:44] = struct.pack("<I", size)
    path.write_bytes(data)
    assert len(read_audio(path)) == 32000


@pytest.mark.parametrize(("suffix", "codec"), AUDIO.items())
def test_truncated_audio_is_refused(tmp_path, suffix, codec):
    path = record(tmp_path / f"a.{suffix}", codec)
    data = path.read_bytes()
    for length in (30, len(data) * 2 // 3):
        path.write_bytes(data[:length])
        refused(read_audio, path, "truncated|no samples")


@pytest.mark.parametrize("suffix", ["flac", "ogg", "mp3"])
def test_damage_in_the_middle_is_refused(tmp_path, suffix):
    soundfile.write(path := tmp_path / f"a.{suffix}", np.random.default_rng(1).normal(0, 0.1, 80000), 16000)
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 2000] = b"\x55" * 2000
    path.write_bytes(data)
    refused(read_audio, path, "corrupt")


@pytest.mark.parametrize(("samples", "cause"), [([], "no samples"), ([0.0, np.nan] * 99, "NaN")])
def test_audio_without_usable_samples_is_refused(tmp_path, samples, cause):
    soundfile.write(tmp_path / "a.wav", np.array(samples), 16000, "FLOAT")
    refused(read_audio, tmp_path / "a.wav", cause)


@pytest.mark.parametrize(("suffix", "codec"), VIDEO)
def test_frames_are_spread_over_the_video(tmp_path, suffix, codec):
    path = record(tmp_path / f"v.{suffix}", video=codec)
    slack = 2 if suffix == "mpg" else 0  # it stamps only some frames, and FFmpeg guesses the others' times
    assert frame_numbers(read_frames(path)) == pytest.approx([5, 15, 25, 35, 45], abs=slack)
    assert frame_numbers(read_frames(path, 1)) == pytest.approx([25], abs=slack)
    assert frame_numbers(read_frames(path, 99)) == pytest.approx(list(range(50)), abs=1)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_phone_video_comes_out_upright(tmp_path, quarter_turns, mirror):
    stored = read_frames(record(tmp_path / "plain.mp4", video="libx264", frames=1))[0]
    path = record(tmp_path / "v.mp4", video="libx264", frames=1, rotation=(90 * quarter_turns, mirror))
    shown = np.rot90(stored, quarter_turns)
    np.testing.assert_array_equal(read_frames(path)[0], np.fliplr(shown) if mirror else shown)


def test_pixels_are_made_square(tmp_path):
    path = record(tmp_path / "v.mp4", video="libx264", frames=2, aspect=Fraction(3, 2))
    assert read_frames(path).shape == (2, 48, 96, 3)


@pytest.mark.parametrize(
    ("name", "options"), [("v.mp4", {"movflags": "faststart"}), ("v.mkv", {}), ("v.avi", {})]
)
def test_truncated_video_is_refused(tmp_path, name, options):
    path = record(tmp_path / name, "aac", "mpeg4", **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    refused(read_frames, path, "truncated")
    refused(read_audio, path, "truncated")


def test_tracks_are_found_or_missed_by_name(tmp_path):
    both = record(tmp_path / "both.mkv", "flac", "libx264", samples=tone(48000, 0.5))
    silent, sound = record(tmp_path / "silent.mp4", video="libx264"), record(tmp_path / "a.m4a", "aac")
    assert [track_kinds(path) for path in (both, silent, sound)] == [{"audio", "video"}, {"video"}, {"audio"}]
    assert len(read_audio(both)) == 8000
    refused(read_audio, silent, "no audio track")
    refused(read_frames, sound, "no video track")


@pytest.mark.parametrize("suffix", ["png", "ppm", "bmp", "tiff"])
def test_lossless_images_are_exact_whatever_their_name(tmp_path, suffix):
    Image.fromarray(PICTURE).save(tmp_path / f"a.{suffix}")
    path = (tmp_path / f"a.{suffix}").rename(tmp_path / "a.jpg")
    assert is_image(path)
    np.testing.assert_array_equal(read_image(path), PICTURE)


@pytest.mark.parametrize(("orientation", "quarter_turns"), [(1, 0), (3, 2), (6, 3), (8, 1)])
@pytest.mark.parametrize("suffix", ["jpg", "tiff"])
def test_exif_rotation_is_applied(tmp_path, suffix, orientation, quarter_turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(PICTURE).save(tmp_path / f"plain.{suffix}")
    Image.fromarray(PICTURE).save(tmp_path / f"a.{suffix}", exif=exif)
    expected = np.rot90(read_image(tmp_path / f"plain.{suffix}"), quarter_turns)
    np.testing.assert_array_equal(read_image(tmp_path / f"a.{suffix}"), expected)


@pytest.mark.parametrize(
    ("suffix", "scale"),
    [
        ("png", np.uint8(1)),
        ("png", np.uint16(257)),
        ("pgm", np.uint16(257)),
        ("tiff", np.uint16(257)),
        ("tiff", np.float32(1 / 255)),
    ],
)
def test_grey_of_any_depth_keeps_its_levels(tmp_path, suffix, scale):
    Image.fromarray(PICTURE[..., 0] * scale).save(tmp_path / f"a.{suffix}")
    np.testing.assert_array_equal(read_image(tmp_path / f"a.{suffix}"), PICTURE[..., [0, 0, 0]])


def test_transparent_pixels_are_white(tmp_path):
    opaque = PICTURE[..., :1] > 100
    Image.fromarray(np.dstack([PICTURE, opaque * np.uint8(255)])).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png"), np.where(opaque, PICTURE, 255))


@pytest.mark.parametrize("suffix", ["jpg", "png", "ppm", "bmp", "tiff", "webp", "gif"])
def test_truncated_images_are_refused(tmp_path, suffix):
    Image.fromarray(PICTURE).save(path := tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    refused(read_image, path, "corrupt")


@pytest.mark.parametrize(("read", "suffix"), [(read_audio, "wav"), (read_frames, "mp4"), (read_image, "jpg")])
def test_files_that_are_not_media_are_refused(tmp_path, read, suffix):
    path = tmp_path / f"a.{suffix}"
    refused(read, path, "no such local file")
    refused(read, tmp_path, "not a regular file")
    path.touch()
    refused(read, path, "empty")
    path.write_text("subject,gender\n" * 100)
    refused(read, path, "corrupt")
    assert not is_image(path)


def test_only_the_named_file_is_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record(tmp_path / "a.ts", "aac")
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile a.ts\n")
    (tmp_path / "list.m3u8").write_text(
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\na.ts\n#EXT-X-ENDLIST\n"
    )
    for name in ("list.wav", "list.m3u8"):
        refused(read_audio, name, "not a sound or video file")
    for url in (f"file://{tmp_path}/a.ts", "concat:a.ts|a.ts"):
        refused(read_audio, url, "no such local file")
    record(tmp_path / "pipe:take %d é.wav", "pcm_s16le")
    assert len(read_audio("pipe:take %d é.wav")) == 32000


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9000, 11000, 60000])
def test_a_huge_image_is_refused_on_its_header(tmp_path, side):
    (tmp_path / "a.ppm").write_text(f"P6 {side} {side} 255 ")
    refused(read_image, tmp_path / "a.ppm", "limit of 80 megapixels")


def test_recordings_past_a_limit_are_refused(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "slow.wav", np.zeros(15000), 1)
    refused(read_audio, tmp_path / "slow.wav", "limit of 14400 s")
    unstated = record(tmp_path / "live.webm", "libopus", live="1")
    refused(read_audio, unstated, "limit of 1 s", max_seconds=1.0)
    video = record(tmp_path / "v.mp4", video="libx264")
    refused(read_frames, video, "limit of 1 s", max_seconds=1.0)
    monkeypatch.setattr(limits, "MAX_PIXELS", 1000)
    refused(read_frames, video, "64x48 is past the limit")
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    refused(read_frames, video, "GiB")


def tiled_heic(path, orientation=1):
    """Three tiles by two, the last ones partly outside the picture. Each square of 16 pixels has its own grey."""
    picture = np.arange(20, 230, 3, np.uint8).reshape(7, 10, 1).repeat(16, 0).repeat(16, 1).repeat(3, 2)
    exif = Image.Exif()
    exif[0x0112] = orientation
    pillow_heif.from_bytes("RGB", (160, 112), picture.tobytes()).save(
        path, quality=95, tile_size=64, exif=exif.tobytes()
    )
    assert b"grid" in path.read_bytes()
    return picture


@pytest.mark.parametrize(
    ("orientation", "shown"),
    [(1, np.array), (2, np.fliplr), (6, lambda x: np.rot90(x, -1)), (8, np.rot90)],
)
def test_a_tiled_heic_is_read_whole_and_turned_once(tmp_path, orientation, shown):
    picture = tiled_heic(tmp_path / "a.jpg", orientation)
    (found,) = read_pictures(tmp_path / "a.jpg")
    np.testing.assert_allclose(found, shown(picture).astype(int), atol=2)


def test_a_heic_is_never_taken_for_a_video_or_read_in_part(tmp_path, monkeypatch):
    tiled_heic(path := tmp_path / "a.heic")
    refused(read_frames, path, "a photo, not a video")
    whole = path.read_bytes()
    for size in (40, len(whole) - 50):
        path.write_bytes(whole[:size])
        refused(read_pictures, path, "image is corrupt or truncated")
    monkeypatch.setattr(limits, "MAX_PIXELS", 10_000)  # more than a tile; decoding would say "corrupt"
    refused(read_pictures, path, "160x112 is past the limit")


def test_the_exported_portrait_is_whole_and_one_row_is_refused(real_data):
    assert read_pictures(real_data("exports") / "portrait_tiled.heic")[0].shape == (1536, 1536, 3)
    refused(read_pictures, real_data("exports") / "bad/one_row.png", "pixels a side")


def test_a_jpeg_does_not_load_libheif(tmp_path):
    Image.fromarray(PICTURE).save(path := tmp_path / "a.jpg")
    code = (
        "import sys, gaitav.io.media as m; m.read_pictures(sys.argv[1]); print('pillow_heif' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "False\n"


@pytest.mark.parametrize("fault", [MemoryError(), KeyError("tag"), struct.error("short\nand more")])
def test_whatever_a_decoder_raises_names_the_file(tmp_path, monkeypatch, fault):
    def fail(*args, **options):
        raise fault

    (tmp_path / "a").write_bytes(b"content")
    monkeypatch.setattr(av, "open", fail)
    monkeypatch.setattr(Image, "open", fail)
    for read in (read_audio, read_frames, read_image, is_image, track_kinds):
        refused(read, tmp_path / "a", r"corrupt.*\((MemoryError|'tag'|short)\)$")


def test_a_name_need_not_be_utf8(tmp_path):
    path = record(tmp_path / "a.wav", "pcm_s16le").rename(tmp_path / "caf\udce9.wav")
    assert len(read_audio(path)) == 32000
