import pytest

from nightdesk.code.index.graph import Graph
from nightdesk.code.index.index import CodeIndex
from nightdesk.code.index.repository import Repository
from tests.code.repositories import write


@pytest.fixture
def users(root, home):
    """Who uses the definition of a name in a file, as sentences. A guess ends in a question mark."""

    def find(files, path, name):
        def work(index):
            graph = Graph(index)
            (symbol,) = [
                each for each in graph.named(name.rpartition(".")[2]) if (each.path, each.name) == (path, name)
            ]
            return sorted(f"{link.user.name} {link.verb}{'?' * link.guessed}" for link in graph.links_to(symbol))

        return CodeIndex(Repository(write(root, files)), home).use(work)

    return find


def test_a_name_is_traced_through_imports_and_not_into_comments_strings_or_namesakes(users):
    files = {
        "shop/__init__.py": "from .deep.money import round_up",
        "shop/deep/money.py": "def round_up(): ...",
        "shop/other.py": "def round_up(): ...\ndef namesake(): round_up()",
        "shop/a.py": "from shop import round_up\ndef through_package(): round_up()",
        "shop/b.py": "from .deep import money\ndef through_module(): money.round_up()",
        "shop/c.py": "from numpy import round_up\ndef outside(): round_up()",
        "shop/d.py": "from shop import round_up\ndef talks(f):\n    # round_up()\n    f('round_up()', round_up=1)",
    }
    assert users(files, "shop/deep/money.py", "round_up") == ["through_module calls", "through_package calls"]


def test_methods_are_traced_by_inheritance_and_types_and_else_guessed(users):
    source = """
        class Cart:
            def add_item(self): ...
        class GiftCart(Cart):
            def add_item(self): super().add_item()
        class Basket(Cart):
            def fill(self): self.add_item()
        def typed(one: Cart): one.add_item()
        def untyped(thing): thing.add_item()
    """
    assert users({"a.py": source}, "a.py", "Cart.add_item") == [
        "Basket.fill calls",
        "GiftCart.add_item overrides",
        "typed calls",
        "untyped calls?",
    ]


def test_a_common_method_name_is_not_guessed(users):
    assert users({"a.py": "class Cart:\n    def get(self): ...\ndef f(row): row.get()"}, "a.py", "Cart.get") == []


def test_classes_that_extend_each_other_end(users):
    assert users({"a.py": "class A(B):\n    def go(s): ...\nclass B(A):\n    def f(self): self.go()"}, "a.py", "A.go")


@pytest.mark.parametrize(
    ("files", "name"),
    [
        (
            {"lib.ts": "export function pay() {}", "a.ts": "import { pay } from './lib';\nfunction buy() { pay() }"},
            "pay",
        ),
        (
            {"lib.js": "exports.pay = () => 1", "a.js": "const lib = require('./lib')\nconst buy = () => lib.pay()"},
            "pay",
        ),
        ({"lib.rs": "pub fn pay() {}", "a.rs": "use crate::lib::pay;\nfn buy() { pay(); }"}, "pay"),
        (
            {
                "till/lib.go": "package till\nfunc Pay() {}",
                "go.mod": "module example.invalid/shop",
                "a.go": 'package main\nimport "example.invalid/shop/till"\nfunc buy() { till.Pay() }',
            },
            "Pay",
        ),
        (
            {"T.java": "class Till {\nvoid pay() {}\n}", "A.java": "class A {\nvoid buy(Till t) { t.pay(); }\n}"},
            "Till.pay",
        ),
    ],
)
def test_calls_are_traced_in_each_language(users, files, name):
    (user,) = users(files, next(iter(files)), name)
    assert user.endswith("buy calls")
