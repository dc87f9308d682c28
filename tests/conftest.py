import shlex

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from pac_size.cli.command import run_command

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=120,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def run_cli():
    """Return a function that runs the CLI in process. An uncaught exception fails the test."""

    def invoke_command(arguments, *extra_arguments):
        tokens = shlex.split(arguments) if isinstance(arguments, str) else arguments
        return CliRunner().invoke(
            run_command, [*tokens, *map(str, extra_arguments)], catch_exceptions=False
        )

    return invoke_command


@pytest.fixture(scope="session")
def get_cli_stdout(run_cli):
    """Return a function that runs the CLI, asserts success and returns standard output."""

    def invoke_command(*arguments):
        result = run_cli(*arguments)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    return invoke_command


@pytest.fixture(scope="session")
def get_cli_error(run_cli):
    """Return a function that asserts exit `status` and empty stdout, and returns stderr."""

    def invoke_command(*arguments, status=2):
        result = run_cli(*arguments)
        assert (result.exit_code, result.stdout) == (status, ""), result.stderr
        return result.stderr

    return invoke_command
