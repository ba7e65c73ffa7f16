import pytest

from nightdesk.language.negation import negations_in, without_negations


@pytest.mark.parametrize(
    ("text", "language", "found"),
    [
        ("It doesn’t retry, and Never waits.", "english", ["doesn’t", "never"]),
        ("It not only retries, but notes a sin.", "english", []),
        ("Se envía sin factura.", "spanish", ["sin"]),
        ("Es gibt keine Frist.", "german", ["keine"]),
        ("Возврат не возможен.", "english", ["не"]),
    ],
)
def test_negations_are_those_of_the_texts_language(text, language, found):
    assert negations_in(text, language) == found
    assert negations_in(without_negations(text, language), language) == []
