"""Fixtures shared by the evaluation tests."""

import pandas as pd
import pytest

from tests.evaluation.helpers import TABLE, serialize_table


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write_scores(tmp_path):
    def write_file(table=TABLE, file_format="csv"):
        (tmp_path / "scores").write_bytes(serialize_table(table, file_format))
        return tmp_path / "scores"

    return write_file


@pytest.fixture
def write_text(tmp_path):
    def write_file(content):
        (tmp_path / "results").write_bytes(content.encode())
        return tmp_path / "results"

    return write_file


@pytest.fixture
def run_table(run_cli, tmp_path):
    """Return a function that writes `columns` to data.csv and runs the CLI on it."""

    def write_and_run(columns, options):
        pd.DataFrame(columns).to_csv(tmp_path / "data.csv", index=False)
        return run_cli(f"--data data.csv {options}")

    return write_and_run
