"""Build a dataset from lists, or from the columns of NumPy, pandas, Polars or pyarrow."""

from array import array
from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any

from pac_size.evaluation.dataset import ColumnRoles, EvaluationDataset, add_judges
from pac_size.evaluation.settings import INPUT_PARAMETERS, InputParameter
from pac_size.exceptions import InvalidDataError, InvalidParameterError, ParameterCombinationError
from pac_size.messages import quote_value
from pac_size.parameters.parsing import parse_choice, parse_list
from pac_size.tables.store import MemoryStore

_PANDAS_MISSING_TYPES = ("NAType", "NaTType")
_FLOAT32_TYPES = ("float32", "Float32", "float", "float[pyarrow]")


def find_input_parameter(arguments: Mapping[str, Any]) -> InputParameter:
    """Return the one keyword in `arguments` that holds the models' columns."""
    names = [name for name in INPUT_PARAMETERS if arguments[name] is not None]
    if len(names) != 1 or (
        names[0] in ("predictions", "probabilities") and arguments["labels"] is None
    ):
        raise ParameterCombinationError(
            "Give `labels` with `predictions` or `probabilities`, or else `correct` or `loss`."
        )
    return names[0]


def create_dataset(arguments: Mapping[str, Any], parameter: InputParameter) -> EvaluationDataset:
    """Return the dataset in the API's `arguments`, with the models of `parameter`.

    Columns are matched by position.
    """
    models = _get_named_columns(parameter, arguments[parameter])
    ids = {} if arguments["id"] is None else _get_named_columns("id", arguments["id"])
    judges = {} if arguments["judge"] is None else _get_named_columns("judge", arguments["judge"])
    if judges.keys() == models.keys():  # Judges with the models' names match by name.
        judges = {name: judges[name] for name in models}
    inputs = [
        *((parameter, column) for column in models.values()),
        *(("judge", column) for column in judges.values()),
        *((name, arguments[name]) for name in ("labels", "by") if arguments[name] is not None),
        *(("id", column) for column in ids.values()),
    ]
    names = [name for name, _ in inputs]
    columns = [_convert_to_list(name, column) for name, column in inputs]
    if len(set(map(len, columns))) > 1 or not models or not columns[0]:
        lengths = (f"{len(column):,} `{name}`" for name, column in zip(names, columns, strict=True))
        raise InvalidDataError(
            f"Give one value for each example in every column. There are {', '.join(lengths)}."
        )
    if arguments["threshold"] is not None:
        for index, column in enumerate(models.values()):
            if str(getattr(column, "dtype", getattr(column, "type", ""))) in _FLOAT32_TYPES:
                columns[index] = _restore_float32_decimals(columns[index])
    # Groups that equal the labels, or a model's predictions, share that column's classes.
    group = columns.index(columns[names.index("by")]) if "by" in names else None
    verbatim_names = _parse_categorical(arguments["categorical"], list(dict.fromkeys(names)))
    verbatim_columns = [index for index, name in enumerate(names) if name in verbatim_names]
    if group is not None and "by" in verbatim_names:
        verbatim_columns.append(group)
    roles = ColumnRoles(
        add_judges(
            {name: index for index, name in enumerate(models)},
            [(name, index) for index, name in enumerate(judges, len(models))],
        ),
        has_score_columns=parameter in ("correct", "loss"),
        label=names.index("labels") if "labels" in names else None,
        group=group,
        ids=[index for index, name in enumerate(names) if name == "id"],
        verbatim_columns=verbatim_columns,
    )
    dataset = EvaluationDataset(MemoryStore(dict(enumerate(columns))), roles)
    if arguments["na_values"] is not None:
        dataset.apply_na_values(parse_list("na_values", arguments["na_values"]))
    return dataset


def _restore_float32_decimals(values: list[Any]) -> list[Any]:
    """Replace each of `values` that is the float32 of a decimal of up to 6 digits by that decimal.

    The float32 of 0.7 is 0.699999988, but meets the threshold 0.7 in NumPy and in a Parquet file.
    """
    decimals = [0.0 if value is None else float(f"{value:.6g}") for value in values]
    return [
        decimal if value == float32 else value
        for value, decimal, float32 in zip(values, decimals, array("f", decimals), strict=True)
    ]


def _parse_categorical(value: object, names: list[str]) -> list[str]:
    if value is None or isinstance(value, bool):
        return names if value else []
    return [parse_choice("categorical", item, names) for item in parse_list("categorical", value)]


def _get_named_columns(parameter: str, value: Any) -> dict[str, Any]:
    if isinstance(value, Mapping) or (hasattr(value, "columns") and hasattr(value, "items")):
        names, columns = list(value.keys()), [column for _, column in value.items()]
    elif hasattr(value, "column_names"):  # pyarrow
        names, columns = value.column_names, value.columns
    elif hasattr(value, "get_columns"):  # Polars
        names, columns = value.columns, value.get_columns()
    else:
        name = getattr(value, "name", None)
        names, columns = ["model" if name in (None, "") else name], [value]
    if len(set(map(str, names))) < len(names):
        raise InvalidDataError(f"`{parameter}`: several columns have the same name. Rename one.")
    return dict(zip(map(str, names), columns, strict=True))


def _convert_to_list(parameter: str, column: Any) -> list[Any]:
    if isinstance(column, Mapping | Set):
        raise InvalidDataError(
            f"`{parameter}`: a {type(column).__name__} is not a column. Give a list, in the order "
            "of the examples, as from DataFrame.to_dict('list')."
        )
    if isinstance(column, str | bytes) or not isinstance(column, Iterable):
        reason = "give the values themselves, as a list, array or column."
        raise InvalidParameterError(parameter, column, reason)
    if len(getattr(column, "shape", [0])) != 1:
        raise InvalidDataError(f"`{parameter}`: give one column, not a table of values or scores.")
    methods = (getattr(column, name, None) for name in ("tolist", "to_list", "to_pylist"))
    values = to_list() if (to_list := next(filter(None, methods), None)) else list(column)
    value_types = set(map(type, values))
    for value_type in value_types:
        if not issubclass(value_type, Hashable) or hasattr(value_type, "as_py"):
            example = next(value for value in values if type(value) is value_type)
            raise InvalidDataError(
                f"`{parameter}`: give one plain value for each example, not the "
                f"{value_type.__name__} {quote_value(example)}. Name several models in a dict."
            )
        if value_type.__name__ in _PANDAS_MISSING_TYPES:
            values = [None if type(value) is value_type else value for value in values]
    if parameter in ("correct", "loss", "judge") and bool in value_types and len(value_types) > 1:
        # True is the maximum of the scale, so it must not be counted together with the number 1.
        values = [str(value) if type(value) is bool else value for value in values]
    return values
