"""What the words of a header say: sensors, axes, units and clocks. No app is known by name.

Patterns are searched in `words_of(text)`, so `gyroRotationX(rad/s)` is `gyro rotation x rad s` to them.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

__all__ = [
    "TOTAL",
    "Title",
    "Triple",
    "clock_family",
    "find_triples",
    "is_clock",
    "is_counter",
    "parse_title",
    "quantity_of",
    "words_of",
]

_PER_SECOND = r" ?(p|per)? ?s(ec|econd)?"
_UNITS = {
    "m/s^2": r"m ?p?s(ec)? ?\w? ?[2s]",
    "g": "g",
    "mg": "mg|milli ?g",
    "rad/s": rf"rad(ian)?s?{_PER_SECOND}",
    "deg/s": rf"(deg(ree)?s?|d|â deg){_PER_SECOND}",
    "mdeg/s": rf"m(deg|d){_PER_SECOND}",
    "counts": "lsb|counts?|adc|no units|rpm|rev s",  # or any other unit that must not be taken for a known one
    "ms": "ms|msecs?|milli ?s(ec|econd)?s?",
    "us": "[uμ]s|[uμ]secs?|micro ?s(ec|econd)?s?",
    "ns": "ns|nsecs?|nano ?s(ec|econd)?s?",
    "s": "s|secs?|seconds?",
}
_QUANTITY_OF_UNIT = {
    **dict.fromkeys(("g", "mg", "m/s^2"), "acceleration"),
    **dict.fromkeys(("rad/s", "deg/s", "mdeg/s"), "rotation"),
}
# The first that fits counts. Where one table has a quantity twice, the earlier word is preferred.
_SENSORS = [
    ("other", r"bias|drift|offset|accuracy|variance|\b(std|delta|inc|earth|world|global)\b|angular acc"),
    ("rotation", r"g[iy]ro|\bgyr|陀螺|гироскоп"),
    ("rotation", r"(rotation|rot|turn|roll|pitch|yaw|angular|ang) ?(rate|vel|speed)|omega|角速度"),
    ("acceleration", r"(incl\w*|with|without|no|minus) grav|gravity free"),
    ("gravity", r"\bgrav"),
    ("acceleration", r"ac+el|\b(lin|user|free|total|raw)?acc|\bacl\b|加速度"),
    ("acceleration", r"\bg ?f(orce)?\b"),
    (
        "other",
        r"\bmag|magnet|compass|orient|euler|quat|angle|attitude|rotation vec|\b(pos|vel|loc|gps|dv)|磁|角度",
    ),
    ("acceleration", r"(^| )a( \d+)?$|^a "),
    ("rotation", r"(^| )[gwω]( \d+)?$|^[gw] "),
    ("other", r"^([mbhq]|dq)( \d+)?$"),
]
_OTHER_UNIT = r"[uμmn]?t|gauss|deg|rad|[cm]?m|m s|a u"
# A quantity's variants, the best first; the plain one stands where the pattern is empty.
_VARIANTS = [
    "total|incl",
    "",
    r"\b(lin|user|free|body|dynamic|without|no grav)",
    r"\bwr\b",
    "uncal|raw",
    "high",
]
TOTAL = 0
_CLOCK = r"time|stamp|date|elapsed|epoc|clock|zeit|tiempo|时间|時間|\b(t|ts|utc|unix|temps|tempo)\b"
_BRACKETS = re.compile(r"[(\[]((?:[^()\[\]]|\([^()]*\))*)[)\]]")
_LONGEST_TITLE = 200


class Title(NamedTuple):
    name: str  # its words, without the unit and the brackets
    remarks: list[str]  # the words in each pair of brackets, but for the unit
    unit: str  # a key of `_UNITS`, or ""


class Triple(NamedTuple):
    """Three columns whose titles differ only in x, y and z."""

    columns: list[int]
    quantity: str  # "acceleration", "gravity", "rotation", "other", or "" if nothing tells
    unit: str
    variant: int  # such as total, linear or uncalibrated; the lowest is the best
    wording: int  # which word told the quantity; the lowest is the clearest


def words_of(text: str) -> str:
    text = unicodedata.normalize("NFKC", re.sub("[°º]", " deg ", text[:_LONGEST_TITLE]))
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)
    return " ".join(re.findall(r"\d+|[^\W\d_]+", text.lower()))


def parse_title(text: str) -> Title:
    """`" Accel-X (g)"` and `"accel_x_g"` both have the name `accel x` and the unit `g`."""
    text = re.sub(r"[(\[]([xyzXYZ])[)\]]", r" \1 ", text[:_LONGEST_TITLE])
    name, remarks = words_of(_BRACKETS.sub(" ", text)), list(map(words_of, _BRACKETS.findall(text)))
    for unit, spelling in _UNITS.items():
        if stated := [remark for remark in remarks if re.fullmatch(spelling, remark)]:
            return Title(name, [remark for remark in remarks if remark not in stated], unit)
    for unit, spelling in _UNITS.items():
        if match := re.search(rf" ({spelling})$", name):
            return Title(name[: match.start()], remarks, unit)
    timed = (unit for unit in ("ms", "us", "ns", "s") if re.search(rf"\b(?=\w\w)({_UNITS[unit]})\b", name))
    return Title(name, remarks, next(timed, ""))


def quantity_of(words: str, unit: str = "") -> tuple[str, int]:
    """The quantity, or "", and the rank of the word that tells it. A unit overrules a word, as in `gx (g)`."""
    by_unit = _QUANTITY_OF_UNIT.get(unit, "")
    for wording, (quantity, pattern) in enumerate(_SENSORS):
        # A magnetometer's gauss is a G too.
        other = quantity == "other" and (wording == 0 or unit in ("g", "mg"))
        fits = other or by_unit in ("", quantity.replace("gravity", "acceleration"))
        if fits and re.search(pattern, words):
            return quantity, wording
    return by_unit, len(_SENSORS)


def find_triples(titles: Sequence[Title], table_name: str = "") -> list[Triple]:
    """In the order of their columns. A table's name speaks for its only triple, where the titles do not."""
    axes_by_stem: dict[tuple[str, str], dict[str, list[int]]] = {}
    for column, (name, _, _) in enumerate(titles):
        for axis in re.finditer(r"\b[xyz]|[xyz]\b", name):
            stem = name[: axis.start()], name[axis.end() :]
            axes_by_stem.setdefault(stem, {"x": [], "y": [], "z": []})[axis[0]].append(column)
    found = [
        (list(columns), " ".join(" ".join(stem).replace("axis", "").split()))
        for stem, axes in axes_by_stem.items()
        for columns in zip(*axes.values(), strict=False)
    ]
    context = words_of(table_name.rsplit(".", 1)[0]) if len(found) == 1 else ""
    return [_triple(columns, stem, titles, context) for columns, stem in sorted(found)]


def is_clock(title: Title) -> bool:
    return title.unit in ("s", "ms", "us", "ns") or bool(re.search(_CLOCK, title.name))


def is_counter(title: Title) -> bool:
    return bool(re.search(r"counter|packet|\b(index|sample|frame)", title.name))


def clock_family(title: Title) -> str:
    """The same for clocks that differ only in their sensor, such as `time_acc` and `time_gyr`."""
    words = [word for word in title.name.split() if not (word.isdigit() or quantity_of(word)[0])]
    return " ".join([*words, title.unit])


def _triple(columns: list[int], stem: str, titles: Sequence[Title], context: str) -> Triple:
    unit = next((titles[column].unit for column in columns if titles[column].unit), "")
    remarks = titles[columns[0]].remarks
    quantity, wording = quantity_of(stem, unit)
    if not quantity and any(re.fullmatch(_OTHER_UNIT, remark) for remark in remarks):
        quantity = "other"
    elif wording == len(_SENSORS):
        # A single letter in a file's name, as in "walk_a", means nothing.
        quantity, wording = quantity_of(re.sub(r"\b[a-z]\b", "", f"{context} {' '.join(remarks)}"), unit)
    if not quantity_of(context)[0]:
        context = ""
    words = " ".join([stem, *remarks, context])
    variants = [rank for rank, pattern in enumerate(_VARIANTS) if pattern and re.search(pattern, words)]
    return Triple(columns, quantity, unit, max(variants, default=_VARIANTS.index("")), wording)
