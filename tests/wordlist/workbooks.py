import pytest


def workbook(path, **sheets):
    with pytest.importorskip("xlsxwriter").Workbook(path, {"strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
    return path
