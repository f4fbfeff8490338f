"""Plain text as a PDF, which is the only way to put a store's words before an issuer at Adyen.

It uses Courier, which every PDF viewer has, so no font is embedded and lines are cut by counting.
"""

from io import BytesIO
from textwrap import wrap

import pydyf
from anyascii import anyascii

# In points. That many characters fit within the margins of an A4 page.
PAGE, FIRST_LINE_AT, FONT_SIZE, LINE_HEIGHT = (0, 0, 595, 842), (57, 778), 10, 12
COLUMNS, ROWS = 80, 60
ENCODING = "cp1252"  # What PDF calls WinAnsiEncoding.
FONT = {
    "Type": "/Font",
    "Subtype": "/Type1",
    "BaseFont": "/Courier",
    "Encoding": "/WinAnsiEncoding",
}


def pdf_of(text: str) -> bytes:
    spelled = "".join(each if each.encode(ENCODING, "ignore") else anyascii(each) for each in text)
    lines = [line for each in spelled.splitlines() for line in wrap(each, COLUMNS) or [""]]
    document, file = pydyf.PDF(), BytesIO()
    for start in range(0, len(lines), ROWS):
        _add_page(document, lines[start : start + ROWS])
    document.write(file)
    return file.getvalue()


def _add_page(document: pydyf.PDF, lines: list[str]) -> None:
    content = pydyf.Stream()
    content.begin_text()
    content.set_font_size("F1", FONT_SIZE)
    content.move_text_to(*FIRST_LINE_AT)
    for line in lines:
        content.show_text_string(line.encode(ENCODING))
        content.move_text_to(0, -LINE_HEIGHT)
    content.end_text()
    document.add_object(content)
    page = {
        "Type": "/Page",
        "Parent": document.pages.reference,
        "MediaBox": pydyf.Array(PAGE),
        "Resources": pydyf.Dictionary({"Font": pydyf.Dictionary({"F1": pydyf.Dictionary(FONT)})}),
        "Contents": content.reference,
    }
    document.add_page(pydyf.Dictionary(page))
