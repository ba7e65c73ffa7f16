"""The text of a PDF, page by page."""

import threading

from nightdesk.errors import InputError

MAX_BYTES = 50 * 2**20
MAX_PAGES = 500

_PDFIUM = threading.Lock()  # pdfium is not thread-safe


def is_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:1024]


def read_pdf(data: bytes, name: object = "The PDF") -> list[str]:
    """A text for each of the first MAX_PAGES pages. It blocks. A corrupt or scanned PDF is an InputError."""
    import pypdfium2

    if len(data) > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES // 2**20} MB.")
    with _PDFIUM:
        try:
            with pypdfium2.PdfDocument(data) as pdf:
                pages = [pdf[n].get_textpage().get_text_range() for n in range(min(len(pdf), MAX_PAGES))]
        except pypdfium2.PdfiumError:
            raise InputError(f"{name} is corrupt or needs a password. Get another copy.") from None
    if not any(page.strip() for page in pages):
        raise InputError(f"{name} has no text, so it is probably a scan. Run it through OCR first.")
    return [page.replace("\r\n", "\n").replace("\ufffe", "") for page in pages]
