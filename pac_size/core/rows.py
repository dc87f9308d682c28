"""A row of the command's output, as the API returns it."""

from typing import Any

from pac_size.core.numerics.digits import make_float_compatible
from pac_size.core.problems.problem import PlainValue, Row, convert_to_plain_value


class ResultRow(dict[str, PlainValue]):
    """Items are built-in numbers and strings. Attributes are the same cells at full precision."""

    def __init__(self, cells: Row) -> None:
        super().__init__({column: convert_to_plain_value(cell) for column, cell in cells.items()})
        self.cells = cells

    def __getattr__(self, name: str) -> Any:
        cells = vars(self).get("cells", {})
        if name not in cells:
            raise AttributeError(f"this row has {', '.join(cells)}, and no {name}")
        return make_float_compatible(cells[name])

    def __repr__(self) -> str:
        formatted_cells = ", ".join(f"{name}={cell!r}" for name, cell in self.cells.items())
        return f"{type(self).__name__}({formatted_cells})"

    def to_dict(self) -> dict[str, PlainValue]:
        """Return a copy as a built-in dictionary."""
        return dict(self)
