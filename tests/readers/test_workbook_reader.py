"""Workbook input."""

import io
import re
from zipfile import ZipFile

import openpyxl
import pytest

from tests.tables.sample_tables import (
    BASE_ARGUMENTS,
    EXPECTED_OPTIONS,
    FILE_VARIANTS,
    HEADER,
    ROWS,
    make_workbook,
    make_zip,
)


def test_sheet_option_selects_worksheet_by_name(get_profile, get_cli_error, write_input_file):
    workbook = make_workbook({"Notes": [["nothing", "here"], ["a", "b"]], "Loans": [HEADER, *ROWS]})
    assert EXPECTED_OPTIONS in get_profile(workbook, "--target label --sheet loans")
    assert "Did you mean 'Loans'?" in get_cli_error(
        f"{BASE_ARGUMENTS} --sheet loan --data", write_input_file(workbook)
    )
    assert "--sheet" in get_cli_error(
        f"{BASE_ARGUMENTS} --target label --data", write_input_file(workbook)
    )


def edit_workbook(transform):
    workbook, buffer = openpyxl.load_workbook(io.BytesIO(FILE_VARIANTS["xlsx"])), io.BytesIO()
    transform(workbook, workbook.active)
    workbook.save(buffer)
    return buffer.getvalue()


def test_workbook_fills_merged_cells_and_skips_hidden_sheets(get_profile):
    def edit_sheet(workbook, sheet):
        sheet.merge_cells("F3:F6")
        workbook.create_sheet("Old", 0).sheet_state = "hidden"
        workbook.active = 1

    assert "60 rows, xlsx, sheet 'Loans'" in get_profile(edit_workbook(edit_sheet))


def test_workbook_reports_cause_when_cells_are_unreadable(
    get_profile, get_cli_error, write_input_file
):
    def add_formulas(_, sheet):
        for row in range(2, 62):
            sheet[f"D{row}"] = f"=B{row}/2"

    def add_large_duration(_, sheet):
        sheet["B2"], sheet["B2"].number_format = 1.7e9, "[h]:mm:ss"

    def add_distant_cell(_, sheet):
        sheet["XFD5000"] = " "

    for transform, expected in (
        (add_formulas, "no stored values"),
        (add_large_duration, "too large"),
        (add_distant_cell, "XFD"),
    ):
        assert expected in get_cli_error(
            f"{BASE_ARGUMENTS} --data", write_input_file(edit_workbook(transform)), status=1
        )
    assert "kids (dropped)" in get_profile(
        edit_workbook(add_formulas), "--target label --drop kids"
    )


@pytest.mark.parametrize(
    ("cell_xml", "full_calc_on_load", "is_readable"),
    [
        ("><f>0</f><v>0</v>", False, True),
        (' t="str"><f>""</f><v></v>', False, True),
        ("><f>0</f><v>0</v>", True, False),
    ],
)
def test_zero_or_empty_formula_result_is_read_unless_placeholder(
    run_cli, write_input_file, cell_xml, full_calc_on_load, is_readable
):
    def add_formulas(workbook, sheet):
        workbook.calculation.fullCalcOnLoad = full_calc_on_load
        for row in range(2, 62):
            sheet[f"E{row}"] = "=0"

    buffer = io.BytesIO()
    with ZipFile(io.BytesIO(edit_workbook(add_formulas))) as members, ZipFile(buffer, "w") as copy:
        for name in members.namelist():
            copy.writestr(
                name, re.sub("><f>0</f><v ?(/|></v)>", cell_xml, members.read(name).decode())
            )
    result = run_cli(f"{BASE_ARGUMENTS} --target label --data", write_input_file(buffer.getvalue()))
    assert ("fixed (constant)" if is_readable else "no stored values") in result.stderr


def test_workbook_skips_chart_sheets(get_profile):
    def edit_sheet(workbook, sheet):
        chart = openpyxl.chart.BarChart()
        chart.add_data(openpyxl.chart.Reference(sheet, 2, 2, 2, 9))
        workbook.create_chartsheet("Picture", 0).add_chart(chart)

    assert EXPECTED_OPTIONS in get_profile(edit_workbook(edit_sheet))


def test_uncomputed_formulas_are_rejected_with_xml_namespace_prefix(
    get_cli_error, write_input_file
):
    def add_formulas(_, sheet):
        for row in range(2, 62):
            sheet[f"D{row}"] = f"=B{row}/2"

    with ZipFile(io.BytesIO(edit_workbook(add_formulas))) as workbook:
        members = {name: workbook.read(name).decode() for name in workbook.namelist()}
    sheet = re.sub(r"<(/?)(?=\w)", r"<\1x:", members["xl/worksheets/sheet1.xml"])
    members["xl/worksheets/sheet1.xml"] = sheet.replace("xmlns=", "xmlns:x=")
    assert "no stored values" in get_cli_error(
        f"{BASE_ARGUMENTS} --data", write_input_file(make_zip(members)), status=1
    )


def format_ods_cell(text):
    value = f'"float" office:value="{text}"' if text[0].isdigit() else '"string"'
    return f"<table:table-cell office:value-type={value}><text:p>{text}</text:p></table:table-cell>"


def make_ods(rows, last_cells=""):
    padding = (
        '<table:table-row table:number-rows-repeated="1048000">'
        '<table:table-cell table:number-columns-repeated="1024"/></table:table-row>'
    )
    row_xml = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    row_xml += f"{padding}<table:table-row>{last_cells}</table:table-row>"
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="Loans">{row_xml}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>",
    }
    return make_zip(members)


def test_ods_workbook_is_read_with_merged_cells(get_profile):
    rows = [list(map(format_ods_cell, row)) for row in [HEADER, *ROWS]]
    rows[2][5] = rows[2][5].replace(" ", ' table:number-rows-spanned="2" ', 1)
    rows[3][5] = "<table:covered-table-cell/>"
    profile = get_profile(make_ods(rows))
    assert "60 rows, ods, sheet 'Loans'" in profile
    assert EXPECTED_OPTIONS in profile


def test_ods_workbook_with_distant_cell_is_rejected(get_cli_error, write_input_file):
    rows = [list(map(format_ods_cell, row)) for row in [HEADER, *ROWS]]
    path = write_input_file(make_ods(rows, format_ods_cell("x") * 20))
    assert "reach column 20" in get_cli_error(f"{BASE_ARGUMENTS} --data", path, status=1)


@pytest.mark.parametrize(
    ("cell_xml", "is_readable"),
    [
        (">", False),
        (' office:value-type="float">', False),
        (' office:value-type="float" office:value="0">', True),
        ("><text:p/>", True),
    ],
)
def test_ods_formulas_need_cached_values(run_cli, write_input_file, cell_xml, is_readable):
    rows = [list(map(format_ods_cell, row)) for row in [HEADER, *ROWS]]
    for row in rows[1:]:
        row[4] = f'<table:table-cell table:formula="of:=0"{cell_xml}</table:table-cell>'
    result = run_cli(f"{BASE_ARGUMENTS} --target label --data", write_input_file(make_ods(rows)))
    assert ("fixed (constant)" if is_readable else "no stored values") in result.stderr
