"""Office files and e-books: refuses those that would expand too far, and hands each kind to its reader."""

import io
import zipfile

import anydoc

from nightdesk.decoding import Unreadable
from nightdesk.documents import margins, older_margins, opendocument, prose, sheets, slides, superscripts
from nightdesk.documents.extracted import Extracted
from nightdesk.documents.formats import READABLE

MAX_EXPANDED_BYTES = 100 * 2**20
MAX_MEMBERS = 10_000
_ENCRYPTED_PART = "EncryptedPackage".encode("utf-16-le")
_PREPARATIONS = {
    "docx": superscripts.mark_in_docx,
    "epub": superscripts.mark_in_epub,
    "rtf": superscripts.mark_in_rtf,
    "odt": opendocument.without_comments,
}
"""What is done to a text document before anydoc reads it."""


def read_office(body: bytes, name: str) -> Extracted:
    """Raises Unreadable."""
    try:
        return _read(body, name)
    except (Unreadable, KeyboardInterrupt, SystemExit):
        raise
    except anydoc.EncryptedError:
        raise Unreadable(name, "needs a password", "Save a copy without one.") from None
    except anydoc.ResourceLimitError:
        raise Unreadable(name, "is too large or too deeply nested to read", "Split it.") from None
    except BaseException:  # the libraries pass on whatever their parsers raise, and Rust's panic is no Exception
        raise Unreadable(name, "is corrupt", "Open it and save it again.") from None


def _read(body: bytes, name: str) -> Extracted:
    members = _checked_members(body, name) if body.startswith(b"PK") else None
    format = anydoc.format_from_bytes(body)
    if format is None and members is not None:
        raise Unreadable(name, "is an archive", "Unpack it, and name the folder.")
    if format is None and _ENCRYPTED_PART in body:
        raise anydoc.EncryptedError
    if format is None:
        raise Unreadable(name, "is a binary file of a type that is not read", f"{READABLE} are.")
    document = _read_body(body, format, members or [])
    return margins.with_margins(document, _read_margins(body, format, is_archive=members is not None))


def _read_body(body: bytes, format: anydoc.Format, members: list[str]) -> Extracted:
    if format == "pptx" or format == "ppt":
        return slides.read_powerpoint(body, format)
    if format == "xlsx" and members and "xl/workbook.bin" not in members:  # anydoc also calls .xls and .xlsb that
        return sheets.read_xlsx(body)
    if format == "ods":
        return opendocument.read_ods(body)
    if format == "odp":
        return opendocument.read_odp(body)
    prepare = _PREPARATIONS.get(format)
    return prose.read_prose(prepare(body) if prepare else body, format)


def _read_margins(body: bytes, format: anydoc.Format, *, is_archive: bool) -> margins.Margins:
    if format == "epub":
        return margins.Margins()
    if is_archive:
        return margins.of_archive(body, has_pages=format in ("docx", "odt"))
    if format == "rtf":
        return older_margins.of_rtf(body)
    if format == "ppt":
        return older_margins.of_powerpoint(body)
    return older_margins.of_word_or_excel(body, "doc" if format == "doc" else "xls")


def _checked_members(body: bytes, name: str) -> list[str]:
    """The names of the files in a ZIP archive that is within the limits."""
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_EXPANDED_BYTES:
            raise Unreadable(name, f"expands past the limit of {MAX_EXPANDED_BYTES // 2**20} MB", "Split it.")
        if len(members) > MAX_MEMBERS:
            raise Unreadable(name, f"holds more than {MAX_MEMBERS:,} parts", "Split it.")
        if archive.testzip():  # it inflates no more than the stated size, so one that understates it fails
            raise zipfile.BadZipFile
        return archive.namelist()
