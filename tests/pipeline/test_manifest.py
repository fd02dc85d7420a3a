import math

import pytest

from gaitav.errors import GaitavError
from gaitav.inputs.contents import refuse_absent
from gaitav.io.manifest import read_manifest

CLEAN = "subject,gender,age,audio\n007,female,31.5,a/1.wav\n7,male,12,2.wav\n"


def person(recording):
    return recording.subject.id, recording.subject.gender, recording.subject.age


def read(folder, content):
    (folder / "m.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_manifest(folder / "m.csv")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeffStudy\r\n\r\nSubject;GENDER;Age (years);Audio;\r\n007;F;31,5;a\\1.wav;\r\n;;;;\r\n7;Male;12;2.wav;\r\n",
        'audio\tage\tnote\tsubject\tgender\r"a/1.wav"\t31.5\tsätze\t007\t Female\r2.wav\t12.0\t\t7\tm'.encode(
            "utf-16"
        ),
    ],
    ids=["clean", "spreadsheet", "tabs"],
)
def test_a_manifest_as_people_save_it(tmp_path, content):
    entries = read(tmp_path, content).recordings
    assert list(map(person, entries)) == [("007", "female", 31.5), ("7", "male", 12)]
    assert [entry.inputs for entry in entries] == [
        {"voice": tmp_path / "a/1.wav"},
        {"voice": tmp_path / "2.wav"},
    ]


def test_a_label_on_one_row_holds_for_the_subject(tmp_path):
    first, second, other = read(tmp_path, "subject,gender,age,gait\na,F,,1\na,,40,2\nb,M,NA,3").recordings
    assert first.subject == second.subject and person(first) == ("a", "female", 40)
    assert math.isnan(other.subject.age)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1,30,x", "line 2: the gender 1 is ambiguous"),
        ("a,femme,30,x", "line 2: gender is 'femme'"),
        ("a,F,30,x\na,M,30,y", "line 3: contradictory labels: the gender of subject a"),
        ("a,F,30,x\na,F,31,y", "line 3: contradictory labels: the age"),
        ("a,F,1987,x", "line 2: age is 1987"),
        ("a,F,young,x", "line 2: age is 'young'"),
        (",F,30,x", "line 2: the subject is missing"),
        ("a,,,x", "no labels"),
        ("", "no rows"),
        ("a,F,30,absent", "line 2: .*absent: no such file"),
    ],
)
def test_a_faulty_manifest_names_the_line_and_the_cause(tmp_path, rows, message):
    with pytest.raises(GaitavError, match=f"m.csv.*{message}"):
        refuse_absent(read(tmp_path, "subject,gender,age,audio\n" + rows).recordings)


def test_a_manifest_needs_a_column_of_files(tmp_path):
    with pytest.raises(GaitavError, match="no header line with the columns subject, any of gait, audio"):
        read(tmp_path, "subject,gender,path\na,F,x")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("subject,Age (years),Age (months),gait\na,34,5,a.csv", "two columns are named age"),
        ("subject,gender (self),gender (rater),gait\na,F,M,a.csv", "two columns are named gender"),
        ("subject,Age [months],gait\na,60,a.csv", r"the age as \(months\): write it in years"),
        ("subject,gender,gait\nS01,F,a.csv\ns01,F,b.csv", "S01 and s01 differ only in letter case"),
    ],
)
def test_ambiguous_labels_are_refused(tmp_path, content, message):
    with pytest.raises(GaitavError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["Müller", "Peña"])
def test_a_short_table_keeps_its_accents_and_may_say_sex(tmp_path, encoding, name):
    content = f"subject;Sex (F, M);age;gait\n1;F;30;{name}.csv\n2;M;41;Meier.csv\n"
    first, _ = read(tmp_path, content.encode(encoding)).recordings
    assert (person(first), first.name) == (("1", "female", 30), f"{name}.csv")
