import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.decoding import decode, decode_text
from nightdesk.documents.extract import extract
from nightdesk.errors import InputError


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("“Café” → 茶", encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")),
        *((text, "cp1252") for text in ("Café", "budget: £5\n", "naïve", "5°C ± 2", "Señor Núñez’s résumé")),
        ("// 注文の合計を計算します①", "cp932"),
        ("会议室需要提前一天预约。", "gbk"),
        ("会议室需要提前一天预约，请找𠮷田。", "gb18030"),
        ("會議室需要提前一天預約。", "big5"),
        ("회의실은 하루 전에 예약해야 합니다.", "cp949"),
        ("Переговорную нужно заказать за день.", "cp1251"),
        ("Η αίθουσα κλείνεται μία ημέρα πριν.", "cp1253"),
        ('page = "<meta charset=latin1>"  # é', "utf-8"),
    ],
)
def test_text_is_read_in_the_encoding_that_it_was_saved_in(text, encoding):
    assert decode_text(text.encode(encoding)) == decode(text.encode(encoding)).text == text


@given(st.text().filter(lambda text: "\0" not in text and not text.startswith("\ufeff")))
def test_utf8_is_never_taken_for_anything_else(text):
    assert decode(text.encode()).text == text


@given(st.sampled_from([b"", b"\xef\xbb\xbf", b"\xff\xfe", "日本語".encode("cp932"), "”é".encode()]), st.binary())
def test_a_file_that_may_be_edited_keeps_its_bytes_or_is_refused(start, rest):
    try:
        decoded = decode(start + rest)
    except InputError:
        assert b"\0" in rest or start.startswith((b"\xef", b"\xff")) or rest.startswith((b"\xef", b"\xfe", b"\xff"))
    else:
        assert decoded.encode(decoded.text) == start + rest


def test_a_bad_byte_after_a_bom_is_named_by_its_line():
    with pytest.raises(InputError, match=r"q\.md, line 2"):
        decode(b"\xef\xbb\xbfone\ntw\xe9\n", "q.md")


def test_a_served_page_is_read_in_its_declared_encoding_whatever_the_guess():
    polish = "Zażółć gęślą jaźń."
    assert extract(polish.encode("cp1250"), "text/plain", "windows-1250", "https://site.test/").text == polish
    assert extract("Größe ".encode() + b"\xe6.", "text/plain", "utf-8", "https://site.test/").text == "Größe \ufffd."
