"""Word, OpenDocument text, RTF and EPUB as text. anydoc parses them; its own Markdown would put escapes into quotes."""

from collections.abc import Iterator, Sequence

import anydoc

from nightdesk.documents.extracted import Extracted, PageLink, table_row
from nightdesk.text import fenced, one_line


def read_prose(body: bytes, format: anydoc.Format) -> Extracted:
    document = anydoc.to_document(body, format)
    writer = _ProseWriter({note.id: number for number, note in enumerate(document.notes, 1)})
    paragraphs = list(writer.paragraphs(document.blocks))
    if document.notes:
        paragraphs.append("# Notes")
    for number, note in enumerate(document.notes, 1):
        paragraphs.append(f"[{number}] {writer.words_in(note.blocks)}")
    return Extracted(title="", pages=["\n\n".join(filter(None, paragraphs))], links=writer.links)


class _ProseWriter:
    def __init__(self, note_numbers: dict[str, int]) -> None:
        self.links: list[PageLink] = []
        self._note_numbers = note_numbers

    def paragraphs(self, blocks: Sequence[anydoc.Block]) -> Iterator[str]:
        for block in blocks:
            if block.content is not None:
                words = one_line(self._text(block.content))
                yield f"{'#' * block.level} {words}" if words and block.level else words
            elif block.list:
                yield "\n".join(self._items(block.list))
            elif block.table:
                yield from self._table(block.table)
            elif block.blocks:
                yield from self.paragraphs(block.blocks)
            elif block.text:
                yield f"${block.text}$" if block.kind == "math" else fenced(block.text)

    def words_in(self, blocks: Sequence[anydoc.Block]) -> str:
        return one_line(" ".join(self.paragraphs(blocks)))

    def _items(self, items: anydoc.List) -> Iterator[str]:
        for number, item in enumerate(items.items, items.start):
            marker = item.marker_label or (f"{number}." if items.marker == "decimal" else "-")
            if text := "\n".join(filter(None, self.paragraphs(item.blocks))):
                yield f"{marker} {text}"

    def _table(self, table: anydoc.Table) -> Iterator[str]:
        """A cell that spans rows is repeated in each, so that every row can be quoted alone."""
        if table.kind == "layout" or all(len(row) < 2 for row in table.grid):
            for cell in (slot.cell for row in table.grid for slot in row if slot.cell):
                yield from self.paragraphs(cell.blocks)
            return
        rows = [[self.words_in(slot.cell.blocks) if slot.cell else "" for slot in row] for row in table.grid]
        for texts, slots in zip(rows, table.grid, strict=True):
            for column, slot in enumerate(slots):
                if slot.origin_row is not None and slot.origin_col == column:
                    texts[column] = one_line(rows[slot.origin_row][column], 80)
        yield "\n".join(table_row(texts) for texts in rows if any(texts))

    def _text(self, inlines: Sequence[anydoc.Inline]) -> str:
        return "".join(map(self._inline, inlines))

    def _inline(self, inline: anydoc.Inline) -> str:
        if inline.kind == "link":
            label = self._text(inline.content or [])
            if inline.target and inline.target.kind == "external":
                self.links.append(PageLink(one_line(label), inline.target.value))
            return label
        if inline.kind == "note_ref":
            return f"[{self._note_numbers.get(inline.note_id or '', '')}]"
        if inline.kind == "checkbox":
            return "[x] " if inline.checked else "[ ] "
        if inline.kind == "math":
            return f"${inline.text}$"
        if inline.kind == "line_break":
            return " "
        is_struck = inline.style and inline.style.strike
        return f"~~{inline.text}~~" if is_struck else inline.text or ""
