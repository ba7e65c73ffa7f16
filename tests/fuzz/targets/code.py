"""Source files cut into definitions and spans, and their comments. The first byte picks the language."""

from nightdesk.code.index import commentary
from nightdesk.code.index.splitting import MAX_LINE, MAX_SPAN_CHARACTERS, MAX_SPAN_LINES, lines_of, outline, spans

PATHS = ["a.py", "a.js", "a.tsx", "a.go", "a.rs", "a.java", "a.md", "a.c", "a.cpp", "a.cs", "a.rb", "a.php", "a.kt"]
SEEDS = [
    b'\0"""Owls."""\nN = [\n1,\n]\n# Note.\n@c\nclass A(B):\n    # First.\n    def f(self,\n  x):\n        """Doc.\n\n'
    b'        More."""\nif x:\n    def g(): pass\n' + b"y()\n" * 82,
    b"\1/** Doc. */\nexport const f = () => {\n};\nA.prototype.g = function () {};\n"
    b"describe('a', () => {\nit('b', () => {\n});\n});",
    b"\2namespace N {\nexport interface I { a: 1 }\n}\ntype T = 1;\nabstract class C { f = () => <a/>; abstract g(); }",
    b"\3package a\n// Doc.\nfunc (s *S[T]) F() {\n}\ntype S struct{}\nconst (\nA = 1\n)\n",
    b"\4//! Doc.\n#[test]\nfn f() {}\nimpl<T> A for B<T> {\nfn g() {}\n}\nmod m {\nstruct S;\n}\n",
    b"\5/* Doc. */\nclass A {\n@Override\nvoid f() {}\nenum E { X; int g() {} }\n}",
    b"\6# Owls\ntext\n```\n# not\n```\nPart\n----\n",
]
WORDS = ["def ", "class ", "function ", '"""', "/*", "*/", "//", "=>", "{\n", "}\n", "\\\n", "\f", "\r", "\u2028"]


def check(data):
    path, text = PATHS[sum(data[:1]) % len(PATHS)], data[1:].decode(errors="replace")
    lines, found = lines_of(text), outline(path, text)
    assert all(1 <= each.start <= each.line <= each.end <= len(lines) for each in found)
    covered = []
    for span in spans(lines, found):
        assert span.end - span.start < MAX_SPAN_LINES
        assert len("\n".join(lines[span.start - 1 : span.end])) <= MAX_SPAN_CHARACTERS
        covered += range(span.start, span.end + 1)
    wanted = [number for number, line in enumerate(lines, 1) if line.strip() and len(line) <= MAX_LINE]
    assert [number for number in covered if lines[number - 1].strip()] == wanted
    for definition in found[:10]:
        commentary.summary_of(lines, definition)
