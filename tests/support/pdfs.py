"""Builds small real PDFs."""

import io
import textwrap
from dataclasses import dataclass

import pypdfium2


@dataclass
class Text:
    """A run of text, `y` points down from the top of a 612 by 792 page."""

    text: str
    x: float
    y: float
    size: float = 10
    bold: bool = False
    turned: bool = False

    def drawn(self):
        turn = "0 1 -1 0" if self.turned else "1 0 0 1"
        glyphs = self.text.encode("cp1252", errors="replace").hex()
        return f"BT /F{int(self.bold)} {self.size} Tf {turn} {self.x} {792 - self.y} Tm <{glyphs}> Tj ET"


@dataclass
class Stroke:
    left: float
    right: float
    y: float

    def drawn(self):
        return f"0.4 w {self.left} {792 - self.y} m {self.right} {792 - self.y} l S"


def flow(text, x=72, y=72, width=90, size=10):
    """Wraps text into lines. An empty line parts paragraphs."""
    lines = [line for given in text.split("\n") for line in textwrap.wrap(given, width) or [""]]
    return [Text(line, x, y + n * size * 1.2, size) for n, line in enumerate(lines) if line]


def make_pdf(pages, **properties):
    """Each page is a string, or a list of Text and Stroke. An empty page is like a scanned one."""
    font = "<< /Type /Font /Subtype /Type1 /BaseFont /{} /Encoding /WinAnsiEncoding >>"
    kids = " ".join(f"{6 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        font.format("Helvetica"),
        font.format("Helvetica-Bold"),
        "<< " + " ".join(f"/{key} <{value.encode('latin-1').hex()}>" for key, value in properties.items()) + " >>",
    ]
    for page in pages:
        stream = "\n".join(item.drawn() for item in (flow(page) if isinstance(page, str) else page))
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {len(objects) + 2} 0 R "
            "/Resources << /Font << /F0 3 0 R /F1 4 0 R >> >> >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body, index = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 5 0 R >>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + index + trailer).encode()


def scanned(body, number):
    """The PDF with one page, numbered from 1, replaced by a picture of it."""
    document = pypdfium2.PdfDocument(body)
    picture = pypdfium2.PdfImage.new(document)
    picture.set_bitmap(document[number - 1].render(scale=2, grayscale=True))
    picture.set_matrix(pypdfium2.PdfMatrix().scale(612, 792))
    document.del_page(number - 1)
    page = document.new_page(612, 792, number - 1)
    page.insert_obj(picture)
    page.gen_content()
    saved = io.BytesIO()
    document.save(saved)
    return saved.getvalue()
