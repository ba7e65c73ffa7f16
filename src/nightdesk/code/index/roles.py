"""What part a file plays in its repository, by its path."""

import re
from typing import Literal

Role = Literal["source", "test", "example", "docs", "config", "vendored", "generated"]

_ROLES: dict[Role, re.Pattern[str]] = {
    "generated": re.compile(
        r"([.-]min\.(m?js|css)|\.(map|lock|pot?|svg|snap)|[.-]lock\.(json|yaml)|go\.sum|-info/(RECORD|SOURCES\.txt))$"
    ),
    "vendored": re.compile(
        r"(^|/)(_?vendor(ed)?|third[_-]?party|node_modules|dist/(cjs|umd|esm5))/|(_pb2\.py|\.pb\.go)$"
    ),
    "test": re.compile(
        r"(^|/)(tests|__tests__|testdata|e2e|[\w.]+\.Tests?)/|^((packages|crates)/[^/]+/)?(test|spec)/|^[^/]+/spec/"
        r"|(^|/)src/test/|(^|/)(test_[^/]*|conftest|tests)\.py$|(^|/)tests?\.(c|cc|cpp)$|[._](test|spec)\.\w+$"
        r"|[a-z]Tests?\.(java|kt|cs|php)$"
    ),
    "example": re.compile(r"^((packages|crates)/[^/]+/)?(_?examples?|samples?|demos?|benchmarks?|benches)/"),
    "config": re.compile(
        r"(\.(toml|ya?ml|json[c5l]?|ini|cfg|conf|properties|xml|csv|tsv|gemspec|csproj)"
        r"|(^|/)(CMakeLists\.txt|Dockerfile|Makefile|go\.mod|\.[\w.-]+)"
        r"|(^|/)(requirements[\w-]*|entry_points)\.txt)$"
    ),
    "docs": re.compile(r"(\.(mdx?|markdown|rst|txt|adoc)|(^|/)[A-Z][A-Z_-]+)$|^docs?/"),
}


def role_of(path: str) -> Role:
    return next((role for role, pattern in _ROLES.items() if pattern.search(path)), "source")


def suffix_of(path: str) -> str:
    """The extension without its dot, or the whole name where there is none."""
    return path.rpartition("/")[2].rpartition(".")[2].lower()
