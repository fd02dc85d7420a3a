import csv
import gzip
import io

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlwt

from gaitav.errors import GaitavError
from gaitav.io import tables
from gaitav.io.tables import read_table, table_text, write_table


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


def test_valid_utf_8_is_never_taken_for_a_code_page(tmp_path):
    ages = [f"\N{MINUS SIGN}0.{number:06}" for number in range(0, 10**6, 3331)]
    (tmp_path / "table.csv").write_bytes("\n".join(["id|age", *(f"{age}|{age}" for age in ages)]).encode())
    assert [row.cells["age"] for row in read_table(tmp_path / "table.csv", ["age"])] == ages


def test_a_name_stays_one_cell_of_utf_8():
    text = table_text(["file"], [("a\r=1+1",), ("\n=2",), ("caf\udce9.csv",), ("\ud800",)])
    rows = list(csv.reader(io.StringIO(text.encode().decode(), newline=None)))
    assert rows == [["file"], ["a\\r=1+1"], ["\\n=2"], ["caf\\xe9.csv"], ["\\ud800"]]


ROWS = [["ID", "Age (years)"], ["007", 30.0], [8, None]]


def xlsx(path, *sheets):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the study"])
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)


def xls(path, rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("people")
    for line, row in enumerate(rows):
        for column, cell in enumerate(row):
            sheet.write(line, column, cell)
    book.save(path)


WRITERS = {
    "xlsx": lambda path: xlsx(path, ROWS),
    "xls": lambda path: xls(path, ROWS),
    "parquet": lambda path: pa.parquet.write_table(pa.table({"id": ["007", "8"], "age": [30.0, None]}), path),
    "csv.gz": lambda path: path.write_bytes(gzip.compress(b"id;age\n007;30\n8;\n")),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_other_formats_give_the_same_rows(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"table.{suffix}")
    rows = read_table(path, ["id", "age"])
    assert [row.cells for row in rows] == [{"id": "007", "age": "30"}, {"id": "8", "age": ""}]
    assert rows[1].place == f"{path}, line 3"
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    with pytest.raises(GaitavError, match=f"table.{suffix}: damaged or truncated"):
        read_table(path, ["id", "age"])


def test_a_second_sheet_of_people_is_not_passed_over(tmp_path):
    xlsx(tmp_path / "table.xlsx", ROWS, ROWS)
    with pytest.raises(GaitavError, match="sheets Sheet1, Sheet2 each have the columns"):
        read_table(tmp_path / "table.xlsx", ["id", "age"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"x" * 5_000_000, "limit of 4 MB"),
        (b"\n" * 3_500_000, "limit of 3,000,000 lines"),
        (b"," * 10_000 + b"\n1" * 10_000, "limit of 30,000,000 cells"),
    ],
    ids=["bytes", "lines", "cells"],
)
def test_a_small_file_cannot_unpack_to_a_huge_table(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 4_000_000)
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(b"id" + text))
    with pytest.raises(GaitavError, match=message):
        read_table(tmp_path / "table.csv.gz", ["id"])
