"""Plain text as a PDF, which is the only way to put a store's words before an issuer at Adyen.

It uses Courier, which every PDF viewer has, so no font is embedded and lines are cut by counting.
"""

from textwrap import wrap

from anyascii import anyascii

COLUMNS, ROWS = 80, 60  # At 10 points, within the margins of an A4 page.
ENCODING = "cp1252"  # What PDF calls WinAnsiEncoding.
FONT = "<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>"


def pdf_of(text: str) -> bytes:
    spelled = "".join(each if each.encode(ENCODING, "ignore") else anyascii(each) for each in text)
    lines = [line for each in spelled.splitlines() for line in wrap(each, COLUMNS) or [""]]
    pages = [lines[start : start + ROWS] for start in range(0, len(lines), ROWS)]
    # Objects are numbered from 1: the catalog, the list of pages, the font, and two for each page.
    numbers = range(4, 4 + 2 * len(pages), 2)
    kids = " ".join(f"{number} 0 R" for number in numbers)
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        FONT,
    ]
    for number, page in zip(numbers, pages, strict=True):
        # In hexadecimal, no character of the text can be taken for PDF's own syntax.
        shown = "\n".join(f"<{line.encode(ENCODING).hex()}> '" for line in page)
        content = f"BT /F1 10 Tf 12 TL 57 790 Td\n{shown}\nET"
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] "
            f"/Resources << /Font << /F1 3 0 R >> >> /Contents {number + 1} 0 R >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
    return _file_of(objects).encode("ascii")


def _file_of(objects: list[str]) -> str:
    body, index = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, start=1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{index}{trailer}"
