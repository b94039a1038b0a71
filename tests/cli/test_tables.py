"""Table files as people save them give the values that people meant."""

import datetime as dt
from decimal import Decimal
from math import inf

import narwhals as nw
import polars as pl
import pytest
import xlsxwriter

from plumbtree.cli.errors import DataError, UsageError
from plumbtree.cli.tables import Hints, read_table
from plumbtree.cli.tables.delimited import read_delimited

PLAIN = "size,colour,n\n1.5,red,1\n2.25,blue,2\n,red,3\n4,,4\n"
VALUES = {"size": [1.5, 2.25, None, 4], "colour": ["red", "blue", "red", None], "n": [1, 2, 3, 4]}
MARCH_FIRST = dt.datetime(2024, 3, 1)
DAY = dt.timedelta(days=1)


@pytest.fixture
def read(tmp_path):
    def read(content, **hints):
        path = tmp_path / "it's [a] *table*"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, Hints(**hints))

    return read


@pytest.fixture
def column(read):
    def column(*cells, delimiter="\t", **hints):
        rows = (f"{cell}{delimiter}k" for cell in ["x", *cells])
        text = "\n".join(rows).replace("k", "key", 1)
        return read(text, **hints).column("x")

    return column


def values(table):
    return nw.from_native(table.frame).to_dict(as_series=False)


SAVED = {
    "plain": PLAIN,
    "tabs": PLAIN.replace(",", "\t"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "title and decimal commas": "Survey\n" + PLAIN.replace(",", ";").replace(".", ","),
    "windows": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "mixed line ends": PLAIN.replace("\n", "\r", 1).replace("\n", "\r\n", 1),
    "utf-16": PLAIN.encode("utf-16"),
    "stray spaces": PLAIN.replace(",", " , "),
    "quotes after spaces": PLAIN.replace(",red", ',  "red"').replace(",blue", ', "blue"'),
    "title": "Survey of sizes\n\n" + PLAIN,
    "padded title": "Survey,,\n,,\n" + PLAIN,
    "title with commas": "Sizes, colours, and so on\n" + PLAIN.replace(",", ";"),
    "metadata": "Exported,today\nBy,someone\n" + PLAIN,
    "blank rows": PLAIN.replace("\n", "\n\n,,\n  \n"),
    "trailing delimiter": PLAIN.replace("\n", ",\n"),
    "units": PLAIN.replace("\n", "\ncm,-,kg\n", 1),
    "dashes for units": PLAIN.replace("\n", "\n-,-,-\n", 1),
    "spaces after quotes": PLAIN.replace(",red", ',"red" '),
    "delimiter after the header only": PLAIN.replace("\n", ",\n", 1),
    "delimiter after the rows only": PLAIN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "total": PLAIN + "Total,,10\n",
    "footer": PLAIN + "\nSource: a survey\n",
    "repeated header": PLAIN.replace(",red,3", "size,colour,n\n,red,3"),
    "row labels": "".join(f"{i or ''},{row}\n" for i, row in enumerate(PLAIN.splitlines())),
    "missing words": PLAIN.replace("\n,", "\nNA,").replace(",,", ",?,"),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_the_same_table_however_it_was_saved(read, content):
    assert values(read(content)) == VALUES


def test_what_was_skipped_is_said(read):
    notes = read(f"My survey\n{PLAIN}Total,,10\n").notes
    assert notes == [
        "Skipped above the header: 'My survey'.",
        "Skipped below the table: 'Total, 10'.",
    ]


@pytest.mark.parametrize(
    ("above", "last"),
    [
        ("Ann Lee", "Cy Ng"),
        ("Ann Lee", "Mary Ann Ng"),
        ("12 High Street", "Rose Cottage"),
        ("#1 fan", "#2 fan"),
        ("5 kg", "6 kg"),
        ("1 Mar 2024", "2 Mar 2024"),
    ],
)
def test_a_last_row_with_only_its_first_cell_is_data(read, above, last):
    table = read(f"x,a,b\n{above},1,2\n{above},3,4\n{last},,\nSource: a survey,,\n")
    assert (values(table)["a"], table.column("x").missing) == ([1, 3, None], 0)


@pytest.mark.parametrize(
    ("above", "last"),
    [
        ("7", "Source: census bureau"),
        ("7", "Cy Ng"),
        ("2024-03-01", "All rights reserved"),
        ("Ann Lee", "Source: census"),
        ("Ann Lee", "# All rights are reserved"),
    ],
)
def test_a_padded_remark_is_skipped(read, above, last):
    assert values(read(f"x,a,b\n{above},1,2\n{above},3,4\n{last},,\n"))["a"] == [1, 3]


def test_a_last_line_that_may_be_either_is_refused(read):
    with pytest.raises(DataError, match="'Cy Ng' may be a remark, or a row"):
        read("x,a,b\nAnn,1,2\nBo,3,4\nCy Ng,,\n")
    with pytest.raises(DataError, match="Line 4 has fewer"):
        read("x,a,b\nAnn Lee,1,2\nBo Li,3,4\nCy Ng\n")


def test_a_level_named_total_is_data(read):
    assert values(read("loss,n\ntotal,1\npart,2\ntotal,3\n"))["n"] == [1, 2, 3]


def test_a_class_named_like_its_column_is_not_the_header(read):
    table = read(",words,spam\n0,12,spam\n1,30,ham\n2,7,spam\n", expected=["spam"])
    assert values(table) == {"words": [12, 30, 7], "spam": ["spam", "ham", "spam"]}


def test_a_row_of_groups_is_not_the_header(read):
    assert values(read(f"Sample,,n\n{PLAIN}", expected=["n"])) == VALUES


def test_a_header_of_numbers_is_pointed_out(read):
    assert "row of numbers for the header" in read("1.5,2,a\n3,4,b\n5,6,a\n").notes[0]


def test_comments_among_the_rows_are_skipped(read):
    table = read(PLAIN.replace("\n2.25", "\n# checked, twice\n2.25"))
    assert (values(table), table.notes) == (VALUES, ["Skipped as remarks: '# checked,twice'."])


def test_chinese_in_gbk(read):
    text = "色泽,根蒂,好瓜\n青绿,蜷缩,是\n乌黑,稍蜷,否\n浅白,硬挺,否\n"
    assert values(read(text.encode("gbk")))["色泽"] == ["青绿", "乌黑", "浅白"]


def test_encoding_is_judged_from_the_whole_file(read):
    assert read("a,b\n" + "x,1\n" * 60_000 + "café,2\n").frame.row(-1) == ("café", 2)


def test_awkward_text_stays_text(read):
    table = read("""^a.*$,*\n'tis,"a ""b"", c"\nboys',"two\nlines"\n#1 fan,a 5" pipe\n""")
    assert values(table) == {
        "'^a.*$'": ["'tis", "boys'", "#1 fan"],
        "'*'": ['a "b", c', "two\nlines", 'a 5" pipe'],
    }


@pytest.mark.parametrize(
    ("cells", "meant"),
    [
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1\u202f234,5", "1'000"], [1234.5, 1000]),
        (["1,234,567", "1,000"], [1234567, 1000]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["(12)", "−3", "4-", "１２"], [-12, -3, -4, 12]),
        (["$5", "-$1,000.50"], [5, -1000.5]),
        (["5 kg", "6.5 kg"], [5, 6.5]),
        (["5%", "-", "None"], [5, None, None]),
        (["1e-9", "-inf", "NaN"], [1e-9, -inf, None]),
        (["9007199254740993", "NA"], [2**53 + 1, None]),
    ],
)
def test_numbers(column, cells, meant):
    assert column(*cells).values.to_list() == meant


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["2024-03-01", "2024/03/02"], [0, 1]),
        (["01.03.2024", "02.03.24"], [0, 1]),
        (["01/03/2024", "13/03/2024"], [0, 12]),
        (["3/1/24", "3/13/24 6:00 PM"], [0, 12.75]),
        (["1 Mar 2024", "March 2, 2024", "03-Mar-24"], [0, 1, 2]),
        (["2024-03-01T12:00:00Z", "2024-03-01T12:00:00+06:00"], [0.5, 0.25]),
        (["2024-03-01", "45353.5"], [0, 1.5]),
    ],
)
def test_dates(column, cells, days):
    found = column(*cells)
    assert (found.kind, [(day - MARCH_FIRST) / DAY for day in found.values]) == ("date", days)


@pytest.mark.parametrize(
    "cells", [["None", "Some"], ["A1", "A2"], ["1st", "2nd", "3rd"], ["10-19", "20-29"]]
)
def test_words_are_categories(column, cells):
    assert column(*cells).values.to_list() == cells


@pytest.mark.parametrize("stray", ["about 3", "3x", "#DIV/0!", "1,5"])
def test_a_stray_word_among_numbers_is_refused_until_explained(column, stray):
    cells = ["1.5"] * 1500 + [stray]
    with pytest.raises(DataError, match="'x' holds numbers, but data row 1,501"):
        column(*cells)
    assert column(*cells, missing=[stray]).values[-2:].to_list() == [1.5, None]
    assert column(*cells, categorical=["x"]).values[-1] == stray


def test_mixed_units_are_refused(column):
    with pytest.raises(DataError, match="'300 g'"):
        column("5 kg", "6 kg", "300 g")


@pytest.mark.parametrize(
    ("cell", "delimiter", "hint", "meant"),
    [
        ("1,234", "\t", {"decimal": "point"}, 1234),
        ("1,234", ";", {"decimal": "comma"}, 1.234),
        ("1.234", ";", {"decimal": "comma"}, 1234),
        ("01/03/2024", ",", {"dates": "day-first"}, MARCH_FIRST),
        ("03/01/2024", ",", {"dates": "month-first"}, MARCH_FIRST),
        ("24-03-01", ",", {"dates": "year-first"}, MARCH_FIRST),
        ("01-03-24", ",", {"dates": "day-first"}, MARCH_FIRST),
        ("03-03-24", ",", {"dates": "month-first"}, MARCH_FIRST + 2 * DAY),
    ],
)
def test_ambiguity_is_refused_until_settled(column, cell, delimiter, hint, meant):
    with pytest.raises(DataError, match=f"two ways.*--{next(iter(hint))}"):
        column(cell, cell, delimiter=delimiter)
    assert column(cell, cell, delimiter=delimiter, **hint).values[0] == meant


def test_a_bare_number_among_percentages_is_refused(column):
    with pytest.raises(DataError, match=r"numbers in %, but data row 3 has '0\.07'"):
        column("5%", "6%", "0.07")
    assert column("5%", "6%", "0", "").values.to_list() == [5, 6, 0, None]


def test_the_year_may_lead_dotted_dates(column):
    assert column("24.03.01", "24.03.01", dates="year-first").values[0] == MARCH_FIRST


def test_the_century_of_a_short_year_is_said(column):
    found = column("13/01/69", "13/01/70")
    assert [day.year for day in found.values] == [2069, 1970]
    assert "1970 to 2069" in found.detail


@pytest.mark.parametrize(
    ("cells", "word", "meant"),
    [
        (["1.5", "-999.0", "-999"], "-999", [1.5, None, None]),
        (["1,5", "-999,00"], "-999", [1.5, None]),
        (["7", "-999"], "-999.0", [7, None]),
        (["0,5", "1", "1.000"], "1.000", [0.5, 1, None]),
    ],
)
def test_a_code_for_missing_is_matched_by_value(column, cells, word, meant):
    assert column(*cells, missing=[word]).values.to_list() == meant


def test_one_column_settles_another(read):
    assert values(read("a;b\n1.234;0,5\n950;1,5\n"))["a"] == [1234, 950]


def test_spaces_and_accents_that_look_alike_are_one_level(column):
    found = column("São Paulo", "Sa\u0303o\u00a0Paulo", "São  Paulo ")
    assert found.values.to_list() == ["São Paulo"] * 3


def test_identifiers_too_long_for_64_bits_stay_apart(column):
    cells = [str(2**63), str(2**63 + 1)]
    assert column(*cells).values.to_list() == cells


@pytest.mark.parametrize("before", [[], ["0.5"] * 1500, ["1"] * 1500], ids=["top", "late", "whole"])
@pytest.mark.parametrize("form", ["{}", "-{}", "{:,} kg"])
def test_numbers_that_floats_would_merge_are_refused(column, before, form):
    cells = [*before, form.format(2**53 + 1), form.format(2**53), form.format(0.5)]
    if "kg" in form:
        cells = cells[len(before) :]
    with pytest.raises(DataError, match=r"993.* and .*992.*cannot tell apart"):
        column(*cells)
    assert column(*cells, categorical=["x"]).values.to_list() == cells


def test_large_numbers_that_stay_apart_are_read(column):
    cells = ["0.5", "1e16", str(10**16), f"{10**16}.0", str(10**16 + 2), "inf", "NA"]
    assert column(*cells).values.to_list() == [0.5, 1e16, 1e16, 1e16, 1e16 + 2, inf, None]


def test_decimals_that_floats_would_merge_are_refused(tmp_path):
    pl.DataFrame({"x": [Decimal(2**53), Decimal(2**53 + 1)]}).write_parquet(tmp_path / "t")
    with pytest.raises(DataError, match="cannot tell apart"):
        read_table(tmp_path / "t", Hints())


@pytest.mark.parametrize(
    "cells",
    [
        ["1.2.3", "2.1.20"],
        ["2.1.20", "2.1.21", "2.0.22"],
        ["1.2.300", "1.2.301"],
        ["2.1.20", "2.1.21", "2.1.22-rc1"],
        ["1-2-3", "4/5/6"],
    ],
)
def test_versions_are_not_dates(column, cells):
    assert column(*cells).values.to_list() == cells


def test_what_may_be_a_version_or_a_date_is_refused_until_settled(column):
    with pytest.raises(DataError, match=r"dates or version numbers: data row 1 has '1\.3\.24'"):
        column("1.3.24", "2.3.24")
    assert column("1.3.24", "2.3.24", dates="day-first").values[0] == MARCH_FIRST
    assert column("1.3.24", "2.3.24", categorical=["x"]).values[0] == "1.3.24"
    assert column("1.3.24", "02.03.24").values[0] == MARCH_FIRST
    assert column("13.11.24", "14.11.24").kind == "date"


def test_a_year_has_two_digits_or_four(column):
    assert column("1 Mar 24", "2 Mar 2024").values[0] == MARCH_FIRST
    with pytest.raises(DataError, match=r"holds dates, but data row 3 has '1\.2\.3'"):
        column("01.03.2024", "02.03.2024", "1.2.3")


def test_na_can_be_a_value(column):
    assert column("NA", "EU", not_missing=["NA"]).values.to_list() == ["NA", "EU"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no table"),
        ("a,b\n", "no rows"),
        ("a,a\n1,2\n", "two columns 'a'"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Line 3 has fewer"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "Line 4 has more"),
        ("id,a,b\n#1,2,3\n#2,5\n#3,7,8\n", "Line 3 has fewer"),
        ("name,a,b\nAnn Lee,2,3\nBo Li;5;6\nCy Ng,7,8\n", "Line 3 has fewer"),
        ('a,b\n1,"x\n2,y\n3,z\n', "quotation mark"),
        (b"PAR1 cut short", "as Parquet"),
        (b"PK\x03\x04 cut short", "as a workbook"),
        (bytes(range(256)) * 4, "not CSV"),
    ],
)
def test_damage_is_named(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_a_wrong_name_gets_the_nearest(read):
    with pytest.raises(UsageError, match="Did you mean 'colour'"):
        read(PLAIN, ignore=["color"])


def test_parquet_keeps_its_types(tmp_path):
    path = tmp_path / "table.parquet"
    written = {
        "code": ["01", "NA"],
        "day": [dt.date(2024, 3, 1), None],
        "price": [Decimal("1.25"), Decimal("-999")],
        "wait": [dt.timedelta(minutes=1), None],
        "flag": [True, None],
        "list": [[1], [2]],
        "__index_level_0__": [1, 1],
        "__index_level_1__": [1, 2],
    }
    pl.DataFrame(written).write_parquet(path)
    with pytest.raises(DataError, match="--ignore 'list'"):
        read_table(path, Hints())
    assert values(read_table(path, Hints(ignore=["list"], missing=["-999"]))) == {
        "code": ["01", "NA"],
        "day": [MARCH_FIRST.date(), None],
        "price": [1.25, None],
        "wait": [dt.timedelta(minutes=1), None],
        "flag": ["true", None],
    }


def test_a_workbook_with_a_cover_sheet_and_a_title(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yyyy"}) as book:
        book.add_worksheet("Cover").write(0, 0, "Read me")
        sheet = book.add_worksheet("Data")
        sheet.write(0, 1, "Survey")
        sheet.write_row(2, 1, ["size", "day", "n"])
        sheet.write_row(3, 1, [1.234, dt.datetime(2024, 3, 1, 12), 1])
        sheet.write_row(5, 1, [2.125, dt.date(2024, 3, 2), " 2"])
    assert values(read_table(path, Hints(expected=["size"]))) == {
        "size": [1.234, 2.125],
        "day": [MARCH_FIRST + DAY / 2, MARCH_FIRST + DAY],
        "n": [1, 2],
    }
    with pytest.raises(UsageError, match="Did you mean 'Data'"):
        read_table(path, Hints(sheet="data"))


def test_a_stray_cell_far_from_the_table_is_refused_unread(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", 1])
        sheet.write("XFD1048576", 1)
    with pytest.raises(DataError, match="1,048,576 rows and 16,384 columns"):
        read_table(path, Hints())


def test_a_workbook_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000, 1])
    monkeypatch.setattr("plumbtree.cli.tables.workbook.MOST_BYTES", 30_000)
    with pytest.raises(DataError, match="unpacks to"):
        read_table(path, Hints())


LONG = "n,x,word\n1,NA,\n" + '2,0.5,"a,b"\n' * 1500


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("3,NaN,c", (3, None, "c")),
        ("3.5,?,", (3.5, None, None)),
        (f"{2**53 + 1}, 1e3 ,NA", (2**53 + 1, 1000, None)),
        ('"1,000",-,5" pipe', (1000, None, '5" pipe')),
    ],
)
def test_a_late_row_may_differ_from_the_first_thousand(read, line, meant):
    frame = read(f"{LONG}{line}\n").frame
    assert (frame.height, frame.row(0), frame.row(-1)) == (1502, (1, None, None), meant)


@pytest.mark.parametrize(("line", "fault"), [("3,1", "fewer"), ("3,1,a,b", "more")])
def test_a_late_damaged_row_is_named(read, line, fault):
    with pytest.raises(DataError, match=f"Line 1,503 has {fault}"):
        read(f"{LONG}{line}\n4,1,a\n")


def test_a_regular_table_is_parsed_straight_into_numbers():
    body = read_delimited(f"{LONG}\n".encode(), Hints()).body
    assert body.dtypes == [pl.Int64, pl.Float64, pl.String]
