import pytest

from gaitav.errors import GaitavError
from gaitav.io.tables import read_table, write_table


@pytest.mark.parametrize(
    "content",
    [
        b"id,age\n007,30\n",
        b"\xef\xbb\xbfID;Age (years)\r\n007;30\r\n;\r\n",
        b'A title, with a comma\r\r"id"\t"age"\r\r007\t 30\r',
        b"sep=|\nage|id|\n30|007|\n",
        "id, age\n007, 30".encode("utf-16"),
    ],
)
def test_tables_as_people_save_them(tmp_path, content):
    (tmp_path / "table.csv").write_bytes(content)
    (row,) = read_table(tmp_path / "table.csv", ["id", "age"])
    assert (row.cells["id"], row.cells["age"]) == ("007", "30")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header line"),
        ("id,age\n1,30,5", "line 2: more cells"),
        ("id,age,Age", "two columns are named age"),
    ],
)
def test_an_unclear_table_names_the_cause(tmp_path, text, message):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(GaitavError, match=f"table.csv.*{message}"):
        read_table(tmp_path / "table.csv", ["id", "age"])


def test_text_never_becomes_a_formula(tmp_path):
    texts = ["=1+1", "@x", "'=quoted", "-a,b", "plain"]
    write_table(tmp_path / "table.csv", ["text", "number"], [(text, -1.5) for text in texts])
    assert (tmp_path / "table.csv").read_text().splitlines()[1] == "'=1+1,-1.5"
    assert [row.cells["text"] for row in read_table(tmp_path / "table.csv", ["text"])] == texts
