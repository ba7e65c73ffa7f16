"""Recomputes a writer's arithmetic. The expression is parsed and walked, and never run."""

import ast
import math
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from nightdesk.evidence.claims import Calculation
from nightdesk.evidence.numbers import figures, is_rounding, plain_digits

LONGEST_EXPRESSION = 300
_LONGEST_RESULT = 30
_LARGEST = Decimal("1e60")
_SIGNS = str.maketrans({"×": "*", "·": "*", "÷": "/", "−": "-", "–": "-", "^": "**", "$": None})
_OPERATORS: dict[type[ast.operator], Callable[[Decimal, Decimal], Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
}
_FUNCTIONS: dict[str, Callable[..., Decimal | int]] = {
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
    "sum": lambda *values: sum(values),
    "mean": lambda *values: sum(values, Decimal(0)) / len(values),
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "sqrt": Decimal.sqrt,
    "exp": Decimal.exp,
    "ln": Decimal.ln,
    "round": lambda value, places=0: value.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP),
}
_LARGE_UNITS = {base**power for base in (1000, 1024) for power in range(1, 6)}
_LENGTHS_OF_TIME = {168, 1440, 3600, 8760, 10080, 86400, 525600, 604800, 31536000}
"""An hour, a day, a week or a year in a smaller unit, which `24 * 60 * 60` works out from no source."""
_CONVERSIONS = {2, 7, 12, 24, 52, 60, 365, *_LENGTHS_OF_TIME, *_LARGE_UNITS}
"""Factors that need no source: halves, and units of time and size."""
_ALWAYS_KNOWN = {0, 1, 100}
_SQUARE_ROOT = Decimal("0.5")
_ALLOWED = f"use only plain numbers, + - * / ** ( ) and {', '.join(_FUNCTIONS)}"


class BadCalculation(ValueError):
    """Its message says what is wrong with the calculation, and how to mend it."""


@dataclass(frozen=True)
class Worked:
    value: Decimal
    operands: list[Decimal]
    inputs: list[Decimal]
    """The operands that must come from somewhere: all but the factors that convert units."""


def work_out(calculation: Calculation) -> Worked:
    """Recompute a calculation. Raises BadCalculation unless its result is right to the precision shown."""
    expression, result = calculation.expression, calculation.result
    if len(expression) > LONGEST_EXPRESSION:
        raise BadCalculation(f"a calculation is longer than {LONGEST_EXPRESSION} characters: split it")
    try:
        tree = ast.parse(_as_python(expression), mode="eval").body
        value = _value(tree)
    except (SyntaxError, ValueError, TypeError):
        raise BadCalculation(f"`{expression}` is not arithmetic: {_ALLOWED}") from None
    except ArithmeticError:
        raise BadCalculation(f"`{expression}` has no value, or too large a one") from None

    shown = figures(result)
    if len(shown) != 1 or len(result) > _LONGEST_RESULT or re.search(r"://|www\.", result):
        raise BadCalculation(f"the result of `{expression}` must be one number")
    is_negative = bool(re.match(r"[^0-9]*[-−]", result))
    if not is_rounding(shown[0], value) or (value and is_negative != (value < 0)):
        raise BadCalculation(f"`{expression}` is {float(value):.10g}, not {result}: correct the result and the text")
    operands = [_value(node) for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    inputs = list(_inputs(tree))
    is_a_unit = value in _LENGTHS_OF_TIME or (value in _LARGE_UNITS and set(operands) == {1024})
    if not inputs and not is_a_unit:  # every operand could be a unit's factor, but something must be the quantity
        inputs = [operand for operand in operands if operand not in _LARGE_UNITS] or operands
    return Worked(value, operands, inputs)


def show_calculation(calculation: Calculation) -> str:
    """The working for a reader, such as `10000 × 0.05 = 500`."""
    expression = _as_python(calculation.expression).replace("**", "^").replace("*", "×")
    try:
        value = abs(work_out(calculation).value)
    except BadCalculation:
        return f"{expression} ≠ {calculation.result}"
    [shown] = figures(calculation.result)
    sign = "=" if value in (*shown.values, *shown.scaled) else "≈"
    return f"{expression} {sign} {calculation.result.lstrip('~≈ ')}"


def _as_python(expression: str) -> str:
    text = " ".join(plain_digits(expression).translate(_SIGNS).split())
    if "#" in text:
        return "?"  # or Python would take the rest for a comment, which would be shown but never checked
    if not re.search(r"[a-z]\(", text):  # in a call, a comma parts arguments
        text = re.sub(r"(?<=[0-9]),(?=[0-9]{3}\b)", "", text)
    return re.sub(r"([0-9.]+) ?%(?! ?[0-9(])", r"(\1 / 100)", text)


def _value(node: ast.expr) -> Decimal:
    match node:
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            value = Decimal(str(number))
        case ast.UnaryOp(op=ast.USub()):
            value = -_value(node.operand)
        case ast.UnaryOp(op=ast.UAdd()):
            value = _value(node.operand)
        case ast.BinOp() if type(node.op) in _OPERATORS:
            value = _OPERATORS[type(node.op)](_value(node.left), _value(node.right))
        case ast.Call(func=ast.Name(id=name), keywords=[]) if name in _FUNCTIONS:
            value = Decimal(_FUNCTIONS[name](*map(_value, node.args)))
        case _:
            raise ValueError("not arithmetic")
    if abs(value) > _LARGEST:
        raise OverflowError
    return value


def _inputs(node: ast.expr, *, is_factor: bool = False) -> Iterator[Decimal]:
    match node:
        case ast.Constant():
            value = _value(node)
            if value not in _ALWAYS_KNOWN and not (is_factor and value in _CONVERSIONS):
                yield value
        case ast.UnaryOp():
            yield from _inputs(node.operand)
        case ast.BinOp(op=ast.Pow()) if is_factor and _value(node) in _LARGE_UNITS:
            return
        case ast.BinOp(op=ast.Pow()) if abs(_value(node.right)) == _SQUARE_ROOT:
            yield from _inputs(node.left)
        case ast.BinOp():
            multiplies = not isinstance(node.op, ast.Add | ast.Sub)
            yield from _inputs(node.left, is_factor=multiplies)
            yield from _inputs(node.right, is_factor=multiplies)
        case ast.Call(func=ast.Name(id=name)):
            for argument in node.args[:1] if name == "round" else node.args:
                yield from _inputs(argument)
