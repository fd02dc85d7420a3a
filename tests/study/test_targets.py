import numpy as np
import pytest

from gaitav import Corpus, GaitavError, Recording, Subject, load_data
from gaitav.targets import find_targets


def corpus_of(cells):
    return Corpus(
        "people", [Recording(str(n), Subject(f"{n:02}", labels={"x": cell})) for n, cell in enumerate(cells)]
    )


@pytest.mark.parametrize(
    ("name", "cells", "classes", "values"),
    [
        ("x", ["Patient", "control", "patient"], ("control", "Patient"), [1, 0, 1]),
        ("X", ["1", "0", "1.0"], ("0", "1"), [1, 0, 1]),
        ("x", [True, False, None], ("False", "True"), [1, 0, np.nan]),
        ("x", ["c", "a", "b"], ("a", "b", "c"), [2, 0, 1]),
        ("x", ["1,65", "1.8", 2], (), [1.65, 1.8, 2]),
        ("X (cm):classes", ["10", "2", "3"], ("2", "3", "10"), [2, 0, 1]),
        ("x:number", ["10", "2", "3"], (), [10, 2, 3]),
        ("x@65", ["64.9", "65", ""], ("under_65", "65_or_over"), [0, 1, np.nan]),
    ],
)
def test_a_label_becomes_classes_or_a_number(name, cells, classes, values):
    (target,) = find_targets(corpus := corpus_of(cells * 3), name)
    assert target.classes == classes
    np.testing.assert_array_equal(target.values(corpus.subjects), values * 3)


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("x", ["1", "2", "3"] * 3, "x:classes or x:number"),
        ("x", [*map(str, range(8)), "tall"], "subject 08: x is 'tall', not a number"),
        ("x", ["a"] * 5 + ["b"] * 2, "3 subjects of each class, and has 5 a and 2 b"),
        ("x", ["991", "1,004", *map(str, range(900, 906))], "1,004, whose comma may mark thousands"),
        ("x@old", ["1"] * 6, "NAME@NUMBER"),
        ("y", ["1"] * 6, "no label 'y'; there are x"),
        ((), ["1"] * 6, "name --targets among x"),
    ],
)
def test_what_cannot_be_a_target_says_why(name, cells, message):
    with pytest.raises(GaitavError, match=message):
        find_targets(corpus_of(cells), name)


def test_a_column_that_differs_within_a_subject_stops_only_its_own_target(tmp_path):
    rows = [f"{n},{'FM'[n % 2]},{visit},{n}_{visit}.csv" for n in range(6) for visit in (1, 2)]
    (tmp_path / "people.csv").write_text("\n".join(["subject,gender,visit,gait", *rows]))
    corpus = load_data(tmp_path / "people.csv")
    assert [target.name for target in find_targets(corpus)] == ["gender"]
    with pytest.raises(GaitavError, match="line 3: contradictory labels: the visit of subject 0"):
        find_targets(corpus, "visit")


def test_a_minus_is_a_class_beside_a_plus(tmp_path):
    rows = [f"{n},{'+-'[n % 2]},{'-' if n else 1},{n}.csv" for n in range(6)]
    (tmp_path / "people.csv").write_text("\n".join(["subject,test,dose,gait", *rows]))
    assert load_data(tmp_path / "people.csv").subjects[1].labels == {"test": "-"}
