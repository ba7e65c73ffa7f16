import pytest

from nightdesk.code.graph.calls import CallGraph
from nightdesk.code.index.index import CodeIndex
from nightdesk.code.index.repository import Repository
from tests.code.repositories import write


@pytest.fixture
def users(root, home):
    """Who uses the definition of a name in a file, as sentences. A guess ends in a question mark."""

    def find(files, path, name):
        def work(index):
            graph = CallGraph(index)
            (symbol,) = [each for each in graph.find(name) if each.path == path]
            edges = graph.users(symbol).edges
            return sorted(f"{edge.user_name} {edge.verb}{'' if edge.is_certain else '?'}" for edge in edges)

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
        "GiftCart.add_item calls",
        "GiftCart.add_item overrides",
        "typed calls",
        "untyped calls?",
    ]


def test_a_call_of_a_base_method_may_end_in_an_override(users):
    source = "class A:\n    def go(self): ...\n    def run(self): self.go()\nclass B(A):\n    def go(self): ..."
    assert users({"a.py": source}, "a.py", "B.go") == ["A.run calls?"]


def test_a_parameter_hides_a_function_and_a_library_hides_a_module_of_its_name(users):
    files = {
        "shop/__init__.py": "x = 1",
        "shop/json.py": "def dumps(): ...\ndef apply(dumps): dumps()",
        "shop/a.py": "import json\ndef save(): json.dumps()",
    }
    assert users(files, "shop/json.py", "dumps") == []


def test_a_method_is_told_from_a_function_and_an_interface_of_its_name(users):
    files = {
        "go.mod": "module example.invalid/web/v2",
        "context.go": """
            package web
            type Context struct{}
            type Params interface { Param() }
            func Current() *Context { return nil }
            func (c *Context) Param() {}
            func Param() { c := Current(); c.Param() }
            func Any(p Params) { p.Param() }
        """,
        "app/main.go": 'package main\nimport "example.invalid/web/v2"\nfunc handle() { web.Param() }',
    }
    assert users(files, "context.go", "Context.Param") == ["Any calls?", "Param calls"]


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
        ({"till.c": "int *pay(void) {}", "till.h": "int *pay(void);", "a.c": "void buy() { pay(); }"}, "pay"),
        (
            {
                "t.cc": "void Till::pay() {}",
                "t.h": "class Till {\nvoid pay();\n};",
                "a.cc": "void buy(Till& t) { t.pay(); }",
            },
            "Till.pay",
        ),
        (
            {"T.cs": "class Till {\nvoid Pay() {}\n}", "A.cs": "class A : Till {\nvoid buy() { this.Pay(); }\n}"},
            "Till.Pay",
        ),
        (
            {"t.rb": "module Till\ndef pay!; end\nend", "a.rb": "class A\ninclude Till\ndef buy\npay!\nend\nend"},
            "Till.pay!",
        ),
        (
            {
                "Shop/Till.php": "<?php namespace Shop;\nclass Till {\nfunction pay() {}\n}",
                "a.php": "<?php use Shop\\Till as T;\nfunction buy(T $till) { $till->pay(); }",
            },
            "Till.pay",
        ),
        (
            {
                "shop/Till.kt": "class Till {\n  fun pay() {}\n}\n",
                "app/a.kt": "import shop.Till\nfun buy() {\n  val till = Till()\n  till.pay()\n}\n",
            },
            "Till.pay",
        ),
    ],
)
def test_calls_are_traced_in_each_language(users, files, name):
    (user,) = users(files, next(iter(files)), name)
    assert user.endswith("buy calls")
