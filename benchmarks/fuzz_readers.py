"""Damages good sensor files and manifests at random, and lists what the readers do other than read or refuse.

  python -m benchmarks.fuzz_readers --reader=sensors --minutes=10
  python -m benchmarks.fuzz_readers --reader=manifests --minutes=10

The sensor files are those under `exports/` in `--data_dir`. The process may take 3 GB of address space. A finding
is an exception that is no `GaitavError` or that comes from a slip in gaitav's own code, a message without the file's
name, a warning, a signal that is not finite, or more than three seconds. Its input is kept in `--out_dir`.
"""

import collections
import gzip
import io
import itertools
import random
import re
import resource
import time
import traceback
import warnings
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
from absl import app, flags

from benchmarks.measure import data_dir
from gaitav.errors import GaitavError
from gaitav.io.inertial import Hints, read_motion
from gaitav.io.manifest import read_manifest

READER = flags.DEFINE_enum("reader", "sensors", ["sensors", "manifests"], "Which reader.")
MINUTES = flags.DEFINE_float("minutes", 10, "How long.")
SEED = flags.DEFINE_integer("seed", 0, "Of the damage.")
OUT_DIR = flags.DEFINE_string("out_dir", "runs/fuzz", "Where the inputs of findings go.")

TOKENS = [
    *["nan", "inf", "-inf", "1e38", "1e308", "-1e308", "1e-320", "0", "-0", "9" * 20, "#N/A", "", "..", '""'],
    *[
        "0:0",
        "99:99:99",
        "23:59:60",
        "9999-12-31T23:59:59",
        "0001-01-01",
        "0 Hz\n",
        "99999 Hz\n",
        "x" * 200_000,
    ],
    *["acc_x", "gyr_z", "time", "(ns)", "(g)", "subject", "gait", "age"],
    *'",;|([)=\\/ \n\r\t\0\ufeff\N{MINUS SIGN}٣',
]
HINTS = [Hints(), Hints(rate=50), Hints(rate=10_000), Hints(columns=("time", "acc_x", "acc_y", "acc_z"))]


def damaged_text(content: bytes, dice: random.Random) -> bytes:
    lines = content.decode(errors="replace").split("\n")
    for _ in range(dice.randint(1, 4)):
        start = dice.choice([0, 1, dice.randrange(len(lines))]) % len(lines)
        stop = dice.choice([start + 1, start + dice.randint(1, 60), len(lines)])
        column, token, kind = 2 * dice.randrange(8), dice.choice(TOKENS), dice.randrange(7)
        factor = 10.0 ** dice.choice([-300, -9, -3, -1, 1, 3, 9, 30, 300]) * dice.choice([1, 1, -1])
        part = lines[start:stop]
        if kind < 4:
            rows = [re.split("([,;\t])", line) for line in part[: 3 if len(token) > 99 else None]]
            for row in rows:
                cell = row[place := column % (len(row) + 1)]
                scaled = repr(float(cell) * factor) if re.fullmatch(r"-?[0-9]+\.?[0-9]*", cell) else cell
                row[place] = (token, cell + token, scaled, scaled)[kind]
            part = ["".join(row) for row in rows]
        else:
            part = ([], part[::-1], part * 2)[kind - 4]
        lines = [*lines[:start], *part, *lines[stop:]] or [""]
    return "\n".join(lines).encode(dice.choice(["utf-8"] * 8 + ["utf-16", "cp1252"]), "replace")


def damaged_bytes(content: bytes, dice: random.Random) -> bytes:
    result = bytearray(content)
    for _ in range(dice.randint(1, 8)):
        near = dice.randrange(min(len(result), 1500))
        place = dice.choice([near, len(result) - 1 - near, dice.randrange(len(result))])
        result[place : place + 4] = dice.choice([dice.randbytes(4), b"\xff\xff\xff\x7f", bytes(4)])
    return bytes(result[: dice.randint(1, len(result))] if dice.random() < 0.1 else result)


def damaged(content: bytes, dice: random.Random) -> bytes:
    if content.startswith(b"PK") and dice.random() < 0.7:  # inside, past the checksums
        packed = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
            victim = dice.choice(old.namelist())
            for name in old.namelist():
                new.writestr(name, damaged(old.read(name), dice) if name == victim else old.read(name))
        return packed.getvalue()
    is_text = b"\0" not in content[:2000] and not content.startswith(b"<")
    return (damaged_text if is_text and dice.random() < 0.85 else damaged_bytes)(content or b" ", dice)


def sensor_files() -> dict[str, bytes]:
    files = {}
    for path in sorted((data_dir() / "exports").glob("*/*")):
        if path.is_dir():
            packed = io.BytesIO()
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
                for table in sorted(path.iterdir()):
                    archive.write(table, table.name)
            files[f"{path.name}.zip"] = packed.getvalue()
        elif path.parent.name != "bad":
            files[path.name] = path.read_bytes()
    return files


def manifests() -> dict[str, bytes]:
    rows = [["subject", "gender", "age (years)", "gait", "audio"]]
    rows += [
        [f"{number:03}", "FM"[number % 2], str(20 + number), f"{number}.csv", ""] for number in range(20)
    ]
    text = "\n".join(map(",".join, rows)).encode()
    workbook, parquet, book = io.BytesIO(), io.BytesIO(), openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(workbook)
    pa.parquet.write_table(pa.table(list(zip(*rows[1:], strict=True)), names=rows[0]), parquet)
    return {
        "commas.csv": text,
        "semicolons.csv": b"A title\n" + text.replace(b",", b";"),
        "people.csv.gz": gzip.compress(text),
        "people.xlsx": workbook.getvalue(),
        "people.parquet": parquet.getvalue(),
    }


def read_sensors(path: Path, dice: random.Random) -> None:
    stretches = read_motion(path, dice.choice(HINTS)).stretches
    assert all(len(signal) and np.isfinite(signal).all() for _, signal in stretches), "not finite"


def outcome(read: Callable[[], object], path: Path) -> str:
    """A finding, or else "read" or "refused"."""
    started = time.process_time()
    try:
        with warnings.catch_warnings(action="error"):
            read()
        result = "read"
    except Exception as error:
        root: BaseException = error
        while root.__cause__:
            root = root.__cause__
        frame = traceback.extract_tb(root.__traceback__)[-1]
        by_library = not re.search(r"gaitav/io|numpy|scipy", frame.filename)
        slip = isinstance(root, LookupError | ArithmeticError | TypeError) or type(root) is ValueError
        slip = (slip and not by_library and "actfast" not in frame.line) or isinstance(
            root, Warning | MemoryError
        )
        clean = isinstance(error, GaitavError) and str(error).startswith(str(path)) and not slip
        result = (
            "refused" if clean else f"{type(root).__name__} at {Path(frame.filename).name}:{frame.lineno}"
        )
    return result if time.process_time() - started < 3 else f"slow, {path.name}"


def main(_: list[str]) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (3 * 2**30, 3 * 2**30))
    folder, counts = Path(OUT_DIR.value), collections.Counter[str]()
    folder.mkdir(parents=True, exist_ok=True)
    sensors = READER.value == "sensors"
    files = list((sensor_files() if sensors else manifests()).items())
    end = time.monotonic() + 60 * MINUTES.value
    for case in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
        dice = random.Random(f"{SEED.value} {case}")
        name, content = dice.choice(files)
        (path := folder / name).write_bytes(damaged(content, dice))
        result = outcome(lambda p=path, d=dice: read_sensors(p, d) if sensors else read_manifest(p), path)
        if result not in (*counts, "read", "refused"):
            print(result, path.rename(folder / f"{case}_{name}"), flush=True)
        counts[result] += 1
    print(f"{counts.total():,} files: {dict(counts)}")
    print(f"At most {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    app.run(main)
