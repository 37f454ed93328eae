import zipfile
from datetime import date, datetime, time

import pytest
from openpyxl import Workbook, load_workbook

from engine.errors import InputError
from engine.files.tables import Row, stream_rows, write_table

SHEET = "xl/worksheets/sheet1.xml"


def rows_of(path):
    return list(stream_rows(path, lambda names: {"id", "text"} <= set(names), "id and text"))


@pytest.fixture
def book():
    book = Workbook()
    book.active.append(["ID", "Text"])
    return book


@pytest.fixture
def save(book, tmp_path):
    def save(old=b"", new=b""):
        """Saves the workbook, with a replacement in its first sheet's XML."""
        plain, path = tmp_path / "plain.xlsx", tmp_path / "misnamed.csv"
        book.save(plain)
        with zipfile.ZipFile(plain) as source, zipfile.ZipFile(path, "w") as target:
            assert old in source.read(SHEET)
            for name in source.namelist():
                content = source.read(name)
                content = content.replace(old, new) if name == SHEET else content
                target.writestr(name, content, zipfile.ZIP_DEFLATED)
        return path

    return save


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (12.0, "General", "12"),
        (0.1 + 0.2, "General", "0.3"),
        (123456789012345, "General", "123456789012345"),
        (7, "000", "007"),
        (0.15, "0%", "15%"),
        (1234.5, '"£"#,##0.00', "£1,234.50"),
        (5, "[$€-413]\\ 0.00", "€ 5.00"),
        (True, "General", "TRUE"),
        (date(2025, 3, 1), "dd/mm/yyyy", "2025-03-01"),
        (datetime(2025, 3, 1), "dd/mm/yyyy hh:mm", "2025-03-01 00:00:00"),
        (time(9, 30), "hh:mm", "09:30:00"),
        ("a_x000D_\nb", "General", "a\nb"),
    ],
)
def test_cells_read_as_text(book, save, value, number_format, text):
    book.active.append([1, value])
    book.active["B2"].number_format = number_format
    assert rows_of(save()) == [Row(2, {"id": "1", "text": text})]


def test_every_visible_sheet_with_the_header_is_read(book, save):
    book.active.append([1, "a"])
    book.create_sheet("Read me", 0).append(["How to fill this in"])
    for title in ("May", "Old"):
        sheet = book.create_sheet(title)
        for row in (["Title"], [], [None, "text", "id"], [], [None, title, 2]):
            sheet.append(row)
    book["Old"].sheet_state = "hidden"
    assert [(row.place, row.cells["text"]) for row in rows_of(save())] == [
        ('sheet "Sheet", row 2', "a"),
        ('sheet "May", row 5', "May"),
    ]


def test_a_cell_merged_over_rows_belongs_to_each(book, save):
    for row in ([1, "shared"], [2], [3]):
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    assert [row.cells["text"] for row in rows_of(save())] == ["shared", "shared", ""]


def test_a_wrong_extent_loses_no_rows(book, save):
    book.active.append([1, "a"])
    assert rows_of(save(b'ref="A1:B2"', b'ref="A1:A1"')) == [Row(2, {"id": "1", "text": "a"})]


def test_a_formula_reads_as_its_result_and_is_an_error_without_one(book, save):
    book.active.append([1, "=1+1"])
    assert rows_of(save(b"</f>", b"</f><v>2</v>"))[0].cells["text"] == "2"
    with pytest.raises(InputError, match="row 2: cell B2 is a formula without a result"):
        rows_of(save())


def test_a_zip_bomb_is_refused(save):
    with pytest.raises(InputError, match=r"unpacks to .* past the limit"):
        rows_of(save(b"<sheetData>", b"<sheetData>" + b" " * 20_000_000))


def test_damage_is_explained(save):
    with pytest.raises(InputError, match="damaged workbook"):
        rows_of(save(b"</sheetData>", b"</broken>"))
    path = save()
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged workbook"):
        rows_of(path)


def test_another_kind_of_archive_is_named(tmp_path):
    path = tmp_path / "table.ods"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("content.xml", "<a/>")
    with pytest.raises(InputError, match="not an Excel workbook"):
        rows_of(path)


def test_written_text_is_no_formula(tmp_path):
    path = tmp_path / "out.xlsx"
    write_table(path, ["id", "text"], [[1, "=1+1"]])
    cells = load_workbook(path).active[2]
    assert [(cell.value, cell.data_type) for cell in cells] == [(1, "n"), ("=1+1", "s")]
