"""Builds small real Office files, OpenDocument files, e-books and notebooks."""

import io
import json
import zipfile
from xml.sax.saxutils import escape

import openpyxl

_OOXML = "http://schemas.openxmlformats.org"
_RELATION = f"{_OOXML}/officeDocument/2006/relationships"
_ODF = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in [("office",) * 2, ("text",) * 2, ("table",) * 2, ("draw", "drawing"), ("presentation",) * 2]
)


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in members.items():
            writer.writestr(name, content)
    return archive.getvalue()


def _relations(*pairs):
    listed = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATION}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(pairs, 1)
    )
    return f'<Relationships xmlns="{_OOXML}/package/2006/relationships">{listed}</Relationships>'


def _package(main, kind, members):
    content_type = f"application/vnd.openxmlformats-officedocument.{kind}.main+xml"
    types = (
        f'<Types xmlns="{_OOXML}/package/2006/content-types"><Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/{main}" ContentType="{content_type}"/></Types>'
    )
    return zipped({"[Content_Types].xml": types, "_rels/.rels": _relations(("officeDocument", main)), **members})


def make_docx(*blocks):
    """Each block is a paragraph, a heading that starts with `# `, or a table as a list of rows."""

    def written(block):
        if isinstance(block, list):
            rows = ("".join(f"<w:tc>{written(cell)}</w:tc>" for cell in row) for row in block)
            return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl>"
        style = '<w:pPr><w:outlineLvl w:val="0"/></w:pPr>' if block.startswith("# ") else ""
        return f"<w:p>{style}<w:r><w:t>{escape(block.removeprefix('# '))}</w:t></w:r></w:p>"

    body = f"<w:body>{''.join(map(written, blocks))}</w:body>"
    document = f'<w:document xmlns:w="{_OOXML}/wordprocessingml/2006/main">{body}</w:document>'
    return _package("word/document.xml", "wordprocessingml.document", {"word/document.xml": document})


def make_pptx(*slides):
    """Each slide is its title and its text."""
    spaces = f'xmlns:p="{_OOXML}/presentationml/2006/main" xmlns:a="{_OOXML}/drawingml/2006/main" xmlns:r="{_RELATION}"'

    def shape(text, placeholder=""):
        return (
            f'<p:sp><p:nvSpPr><p:cNvPr id="2" name="s"/><p:cNvSpPr/><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr>'
            f"<p:txBody><a:p><a:r><a:t>{escape(text)}</a:t></a:r></a:p></p:txBody></p:sp>"
        )

    numbers = range(1, len(slides) + 1)
    order = "".join(f'<p:sldId id="{255 + number}" r:id="rId{number}"/>' for number in numbers)
    members = {
        "ppt/presentation.xml": f"<p:presentation {spaces}><p:sldIdLst>{order}</p:sldIdLst></p:presentation>",
        "ppt/_rels/presentation.xml.rels": _relations(*(("slide", f"slides/slide{n}.xml") for n in numbers)),
    }
    for number, (title, text) in zip(numbers, slides, strict=True):
        shapes = shape(title, '<p:ph type="title"/>') + shape(text)
        tree = f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>"
        members[f"ppt/slides/slide{number}.xml"] = f"<p:sld {spaces}>{tree}</p:sld>"
    return _package("ppt/presentation.xml", "presentationml.presentation", members)


def make_xlsx(**sheets):
    """Each sheet is a list of rows. A cell is a value, or a value with its number format."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row, cells in enumerate(rows, 1):
            for column, given in enumerate(cells, 1):
                cell = sheet.cell(row, column, given[0] if isinstance(given, tuple) else given)
                if isinstance(given, tuple):
                    cell.number_format = given[1]
    saved = io.BytesIO()
    workbook.save(saved)
    return saved.getvalue()


def make_opendocument(kind, xml):
    """`kind` is text, spreadsheet or presentation, and `xml` is its body."""
    body = f"<office:body><office:{kind}>{xml}</office:{kind}></office:body>"
    content = f"<office:document-content {_ODF}>{body}</office:document-content>"
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content})


def make_epub(*chapters):
    """Each chapter is its body's HTML."""
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="c{n}.xhtml" media-type="application/xhtml+xml"/>' for n in numbers)
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
            '<rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
            "book.opf": f'<package xmlns="http://www.idpf.org/2007/opf"><manifest>{items}</manifest>'
            f"<spine>{spine}</spine></package>",
            **{f"c{n}.xhtml": f"<html><body>{chapters[n]}</body></html>" for n in numbers},
        }
    )


def make_notebook(*cells):
    """Each cell is its type, its source and any outputs."""
    listed = [{"cell_type": kind, "source": source.splitlines(True), "outputs": out} for kind, source, *out in cells]
    return json.dumps({"cells": listed, "metadata": {"kernelspec": {"language": "python"}}, "nbformat": 4}).encode()
