"""The decimals in the API's results: arithmetic with floats, and exact value semantics."""

import operator
import pickle
from decimal import Decimal

import numpy as np
import pytest

from pac_size import compare, forecast, score, solve, space

OPERATORS = [
    getattr(operator, name) for name in ("add", "sub", "mul", "truediv", "pow", "floordiv", "mod")
]


@pytest.fixture(scope="module")
def decimals():
    """Return every nonzero decimal attribute of one result of each kind."""
    columns = {"old": [0] * 9 + [1] * 91, "new": [1] * 99 + [0]}
    rows = [
        *score(correct=columns, require="80%"),
        *score(correct=columns, epsilon=0.1),
        *compare(correct=columns),
        *forecast([100, 200, 800], [0.7, 0.76, 0.83]),
        *forecast([100, 200, 800], [0.7, 0.76, 0.83], require=0.85),
    ]
    plan = solve(space("test"), epsilon=0.2, expected_error=0.05, sequential=True)
    answers = [plan, *plan.stages, solve(space("test"), samples=100, errors=2, require=0.9)]
    values = [getattr(row, column) for row in rows for column in row]
    values += [value for answer in answers for value in answer]
    return [value for value in values if isinstance(value, Decimal) and value]


@pytest.mark.parametrize("operand", [1.5, np.float64(1.5), np.float32(1.5), np.float16(1.5)])
@pytest.mark.parametrize("operation", OPERATORS)
def test_arithmetic_with_float_gives_float(decimals, operation, operand):
    for value in decimals:
        results = [operation(value, operand), operation(operand, value)]
        assert results == [operation(float(value), 1.5), operation(1.5, float(value))]
        assert all(isinstance(result, float) for result in results)


@pytest.mark.parametrize("operand", [2, np.int64(2), np.uint8(2), Decimal(2)])
@pytest.mark.parametrize("operation", OPERATORS)
def test_arithmetic_with_integer_stays_decimal(decimals, operation, operand):
    for value in decimals:
        results = [operation(value, operand), operation(operand, value)]
        assert results == [operation(Decimal(value), 2), operation(2, Decimal(value))]
        assert [result * 1.0 for result in results] == list(map(float, results))


def test_decimals_keep_value_semantics(decimals):
    assert len(decimals) > 30
    for value in decimals:
        expected, copy = Decimal(str(value)), pickle.loads(pickle.dumps(value))
        assert (copy, repr(copy), hash(copy)) == (expected, repr(expected), hash(expected))
        assert abs(-round(copy, 2)) * 1.0 == float(round(expected, 2))
    with pytest.raises(TypeError):
        decimals[0] + "1"
