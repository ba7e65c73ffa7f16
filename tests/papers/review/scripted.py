"""The scripted model's answers to a review's own steps."""

import re

from tests.support.model import add_step


def columns_of(call):
    """The columns that a reader is asked to fill, by number."""
    listed = call.text.rpartition("\nColumns:\n")[2]
    return {int(number): name for number, name in re.findall(r"^(\d+)\. ([^:\n]+)", listed, re.MULTILINE)}


def cell(call, column, text, quote=None, table_columns=()):
    """A cell with one quote, taken from whichever passage has it."""
    if not text:
        return {"column": column, "quotes": [], "text": ""}
    passage = next((id for id, shown in call.tagged("passage").items() if (quote or text) in shown), "p0")
    quoted = {"passage": passage, "quote": quote or text, "table_columns": list(table_columns)}
    return {"column": column, "quotes": [quoted], "text": text}


def cells(call):
    """Each cell is the first sentence of a passage."""
    prose = [text for text in call.tagged("passage").values() if "|" not in text]
    return {"cells": [cell(call, n, prose[n % len(prose)].partition(". ")[0][:200]) for n in columns_of(call)]}


def review_plan(call):
    columns = [{"name": "Method", "guidance": "how it works"}, {"name": "Result", "guidance": "the main figure"}]
    return {"columns": columns, "search_queries": ["agent notes"]}


def screened(call):
    verdicts = [
        {"paper": int(number), "relevance": 1 if "Survey" in text else 3, "reason": f"It is about {text[:12]}."}
        for number, text in call.tagged("passage").items()
    ]
    return {"screened": verdicts}


add_step("cells", "cells", cells)
add_step("review_plan", "search_queries", review_plan)
add_step("screen", "screened", screened)
