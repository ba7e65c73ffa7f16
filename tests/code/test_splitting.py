from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.code.index.splitting import MAX_LINE, MAX_SPAN_CHARACTERS, MAX_SPAN_LINES, lines_of, outline, spans

SAMPLES = {
    "a.py": (
        """
        LIMIT = 3  # not about Cart
        # Holds items.
        @final
        class Cart:
            # Adds one.
            def add(self, item):
                count = 1
        if True:
            async def load(): ...
        """,
        [("LIMIT", 1, 1), ("Cart", 2, 7), ("Cart.add", 5, 7), ("load", 9, 9)],
    ),
    "a.js": (
        """
        const fs = require("fs");
        /** Adds one. */
        Cart.prototype.add = function (item) {
          const count = 1;
        };
        export const load = async () => {};
        describe("cart", () => {
          it("adds items", () => {});
        });
        """,
        [("Cart.add", 2, 5), ("load", 6, 6), ("adds items", 8, 8)],
    ),
    "a.ts": (
        """
        export interface Item { price: number }
        /** Holds items. */
        export abstract class Cart<T> {
          add = (item: T): void => {};
          total(): number { return 0 }
        }
        type Id = string;
        """,
        [("Item", 1, 1), ("Cart", 2, 6), ("Cart.add", 4, 4), ("Cart.total", 5, 5), ("Id", 7, 7)],
    ),
    "a.go": (
        """
        package shop
        // Cart holds items.
        type Cart struct{}
        func (c *Cart) Add(item int) {
        }
        const Limit = 3
        """,
        [("Cart", 2, 3), ("Cart.Add", 4, 5), ("Limit", 6, 6)],
    ),
    "a.rs": (
        """
        mod other;
        /// Holds items.
        #[derive(Debug)]
        pub struct Cart<T>(T);
        impl<T> Default for Cart<T> {
            fn default() -> Self { todo!() }
        }
        """,
        [("other", 1, 1), ("Cart", 2, 4), ("Cart", 5, 7), ("Cart.default", 6, 6)],
    ),
    "A.java": (
        """
        /** Holds items. */
        public class Cart {
            private int size = 0;
            @Override
            public void add(Item item) { int count = 1; }
        }
        """,
        [("Cart", 1, 6), ("Cart.size", 3, 3), ("Cart.add", 4, 5)],
    ),
    "a.c": (
        """
        #define LIMIT 3
        /* Holds items. */
        typedef struct cart { int size; } cart;
        int total(cart *c);
        static cart *
        cart_new(void) {
            int count = 0;
        }
        """,
        [("LIMIT", 1, 1), ("cart", 2, 3), ("total", 4, 4), ("cart_new", 5, 8)],
    ),
    "a.hpp": (
        """
        namespace shop {
        template <class T>
        class SHOP_API Cart {
            void add(T item);
        };
        template <class T> void Cart<T>::add(T item) {}
        }
        """,
        [("Cart", 2, 5), ("Cart.add", 4, 4), ("Cart.add", 6, 6)],
    ),
    "A.cs": (
        """
        namespace Shop;
        /// <summary>Holds items.</summary>
        class Cart {
            public int Size { get; set; }
            [Obsolete]
            public void Add(Item item) { var count = 1; }
        }
        """,
        [("Cart", 2, 7), ("Cart.Size", 4, 4), ("Cart.Add", 5, 6)],
    ),
    "a.rb": (
        """
        module Shop
          # Holds items.
          class Cart < Base
            attr_reader :size
            def self.empty?
            end
          end
        end
        """,
        [("Shop", 1, 8), ("Shop.Cart", 2, 7), ("Shop.Cart.size", 4, 4), ("Shop.Cart.empty?", 5, 6)],
    ),
    "a.php": (
        """
        <?php
        /** Holds items. */
        class Cart {
            const LIMIT = 3;
            public function add($item) { $count = 1; }
        }
        """,
        [("Cart", 2, 6), ("Cart.LIMIT", 4, 4), ("Cart.add", 5, 5)],
    ),
    "a.kt": (
        """
        /** Holds items. */
        class Cart {
            val size = 0
            fun add(item: Item) {
                val count = 1
            }
        }
        """,
        [("Cart", 1, 7), ("Cart.size", 3, 3), ("Cart.add", 4, 6)],
    ),
    "a.md": ("\n# Cart\n```\n# not a heading\n```\nAdding\n------\ntext\n", [("Cart", 1, 4), ("Adding", 5, 7)]),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_definitions_are_found_with_their_comments(path):
    text, expected = SAMPLES[path]
    assert [(found.symbol, found.start, found.end) for found in outline(path, dedent(text)[1:])] == expected


def test_a_file_that_does_not_parse_still_gives_what_it_can():
    assert "fine" in [found.symbol for found in outline("a.py", "def fine():\n    pass\n\ndef broken(:\n")]


def test_deep_nesting_is_not_followed_to_the_end():
    assert len(outline("a.js", "function f() {\n" * 2_000 + "}\n" * 2_000)) < 100


FRAGMENTS = ["", "  ", "\f", "def f():", "    x = 1", "class C:", "# Title", "function g() {", "}", "é\u2028", '"""']
LINES = st.lists(st.sampled_from([*FRAGMENTS, "y" * 900, "z" * (MAX_LINE + 1), "a\n" * 90]), max_size=40)


@given(LINES, st.sampled_from([*SAMPLES, "a.txt", "Makefile"]))
def test_every_quotable_line_lies_in_exactly_one_bounded_span(written, path):
    text = "\n".join(written)
    lines = lines_of(text)
    cut = spans(lines, outline(path, text))
    covered = [number for span in cut for number in range(span.start, span.end + 1) if lines[number - 1].strip()]
    assert covered == [number for number, line in enumerate(lines, 1) if line.strip() and len(line) <= MAX_LINE]
    for start, end, _ in cut:
        assert end - start < MAX_SPAN_LINES
        assert len("\n".join(lines[start - 1 : end])) <= MAX_SPAN_CHARACTERS
