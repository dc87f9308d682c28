"""The exception classes. A message names parameters in backticks, as `messages.py` describes."""

import re
from collections.abc import Mapping

from pac_size.messages import format_message, format_python_keywords, quote_value


class PacSizeError(ValueError):
    """Base class of every error. The message names the cause and the fix."""

    def __init__(self, message: str, correction: Mapping[str, str | None] | None = None) -> None:
        """Store `message`, and a `correction`: parameter values that fix the call, None to omit."""
        super().__init__(message)
        self.correction = correction

    @property
    def parameter(self) -> str | None:
        """The name of the parameter at fault, if there is one."""
        match = re.search(r"`(\w+)", self.args[0])
        return match[1] if match else None

    def __str__(self) -> str:
        return format_message(self.args[0], format_python_keywords)

    def __reduce__(self) -> tuple[object, ...]:
        # Subclasses have other constructor parameters, so unpickling must bypass __init__.
        return type(self).__new__, (type(self), *self.args), vars(self)


class InvalidParameterError(PacSizeError):
    """The value of one parameter is invalid."""

    def __init__(self, parameter: str, value: object, reason: str) -> None:
        """Report `value` of `parameter`. `reason` gives the cause and the fix."""
        super().__init__(f"`{parameter}` {quote_value(value)}: {reason}")


class ParameterCombinationError(PacSizeError):
    """A required parameter is missing, or two parameters conflict."""


class InfeasibleProblemError(PacSizeError):
    """The parameters are valid, but no sample size or bound satisfies them."""


class LimitExceededError(PacSizeError):
    """The input is larger than a documented limit."""


class InvalidDataError(PacSizeError):
    """The values in a column are invalid, or can be read in two ways."""


class AssumptionError(PacSizeError):
    """The data contradict an assumption of the method, such as independent examples."""


class MissingDependencyError(PacSizeError):
    """An optional dependency is not installed."""

    def __init__(self, parameter: str, extra: str, module_name: str | None) -> None:
        """Report that `parameter` needs `module_name`, which the `extra` installs."""
        super().__init__(
            f"`{parameter}` needs the extra '{extra}' ({module_name} is missing). "
            f'In the pac-size source directory, run: pip install ".[{extra}]"'
        )


class FileError(PacSizeError):
    """A file cannot be read or written."""
