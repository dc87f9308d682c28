"""The manual's examples produce their documented output, and the manual is complete."""

import doctest
import inspect
import math
import os
import re
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import pac_size.api
from pac_size import exceptions
from pac_size.cli.command import run_command
from pac_size.core.bounds.registry import BOUND_NAMES
from pac_size.core.spaces.families import FAMILIES
from pac_size.evaluation.metrics import METRIC_NAMES
from pac_size.reporting.columns import COLUMNS

ROOT = Path(__file__).parents[1]
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in sorted([ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")])
}


def find_code_blocks(language, text):
    return re.findall(rf"^```{language}\n(.*?)^```", text, flags=re.DOTALL | re.MULTILINE)


CONSOLE_EXAMPLES = [
    pytest.param(*step.split("\n", 1), id=f"{name}: {step[:50]}")
    for name, text in PAGES.items()
    for block in find_code_blocks("console", text)
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]
]


@pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")
@pytest.mark.parametrize(("command_line", "expected"), CONSOLE_EXAMPLES)
def test_console_example_prints_documented_output(command_line, expected, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "docs").mkdir()
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        command_line,
        shell=True,
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    # matplotlib may say, once on each machine, that it is building its font cache.
    assert re.sub(r"Matplotlib is building.*\n", "", result.stdout) == expected
    assert (result.returncode != 0) == expected.startswith("Error: ")


def test_unexecuted_shell_blocks_contain_only_install_commands():
    lines = [line for text in PAGES.values() for line in find_code_blocks("sh", text)]
    assert all("pip install" in line or line.startswith("uv run") for line in lines)
    assert all(
        f"$ sh examples/{script.name}" in PAGES["examples/README.md"]
        for script in ROOT.glob("examples/*.sh")
    )


@pytest.mark.parametrize(
    "search_term",
    [
        *("accuracy", "margin", "recall", "precision", "LLM evaluation", "McNemar", "Wilks"),
        *("confidence interval", "Bonferroni", "non-inferiority", "prevalence", "missing value"),
        *("power", "AUC", "judge", "cluster", "conformal", "tolerance limit", "Clopper-Pearson"),
        *("finite population", "acceptance number", "generalization gap"),
    ],
)
def test_search_term_occurs_in_section_with_command(search_term):
    pages = (text for name, text in PAGES.items() if name.startswith("docs/"))
    sections = (section for text in pages for section in re.split(r"(?m)^#+ ", text))
    assert any(
        re.search(rf"\b{search_term}\b", section) and re.search(r"(?m)^\$ .*pac-size ", section)
        for section in sections
    )


def test_documented_conformal_cutoffs_match_beta_distribution_of_coverage():
    def compute_failure_probability(sample_size, error_count):
        return stats.beta.cdf(0.9, sample_size - error_count, error_count + 1)

    section = PAGES["docs/testing.md"].split("## Conformal calibration sets")[1]
    sample_size, error_count, max_error_count = map(
        int, re.search(r"samples,errors\n(\d+),(\d+)\n.*\n(\d+)\n", section).groups()
    )
    assert compute_failure_probability(sample_size, error_count) <= 0.05
    assert compute_failure_probability(1000, max_error_count) <= 0.05
    assert compute_failure_probability(1000, max_error_count + 1) > 0.05
    for size in range(sample_size, 2 * sample_size):
        conformal_rank = math.ceil((size + 1) * Fraction(92, 100))
        assert compute_failure_probability(size, size - conformal_rank) <= 0.05


def test_documented_normal_approximation_coverage_matches_enumeration():
    rows = re.findall(
        r"\| ±(\d)%, at (\d+)% error \| ([\d,]+) \| ([\d.]+)% \|", PAGES["docs/figures.md"]
    )
    assert rows
    for margin, error, size, coverage in rows:
        z, p, m = stats.norm.isf(0.025), int(error) / 100, int(size.replace(",", ""))
        assert m == math.ceil(p * (1 - p) * (100 * z / int(margin)) ** 2)
        covered = (k for k in range(m + 1) if abs(k / m - p) <= z * math.sqrt(k * (m - k) / m**3))
        assert f"{100 * stats.binom.pmf(list(covered), m, p).sum():.1f}" == coverage


def test_documented_interval_widths_match_enumeration_with_continuous_scores():
    rows = re.findall(r"\| (0\.\d+, 0\.\d+, 0\.\d+) \| (\d+) \| (.*) \|", PAGES["docs/figures.md"])
    assert rows
    for probabilities, size, expected in rows:
        p, n = np.array(probabilities.split(", "), float), int(size)
        counts = np.array([(a, b, n - a - b) for a in range(n + 1) for b in range(n + 1 - a)])
        masses, true_mean, totals = (
            stats.multinomial.pmf(counts, n, p),
            p @ [0, 0.5, 1],
            np.zeros(4),
        )
        for mass, count in zip(masses[masses > 1e-7], counts[masses > 1e-7], strict=True):
            scores = np.repeat([0, 0.5, 1], count)
            [row] = pac_size.score(correct=scores, metric="score")
            half_width = stats.norm.isf(0.025) * scores.std(ddof=1) / math.sqrt(n)
            actual = [row["upper"] - row["lower"], row["lower"] <= true_mean <= row["upper"]]
            totals += mass * np.array(
                [*actual, 2 * half_width, abs(scores.mean() - true_mean) <= half_width]
            )
        hoeffding = math.sqrt(2 * math.log(40) / n)
        assert expected == "{0:.3f} | {1:.1%} | {4:.3f} | {2:.3f} | {3:.1%}".format(
            *totals, hoeffding
        )


def test_python_examples_pass_doctest(monkeypatch):
    monkeypatch.chdir(ROOT)
    page = doctest.testfile(str(ROOT / "docs/python.md"), module_relative=False, encoding="utf-8")
    for result in (page, doctest.testmod(pac_size.api)):
        assert result.attempted
        assert not result.failed


def test_reference_pages_document_all_options():
    reference = PAGES["docs/options.md"] + PAGES["docs/tables.md"]
    flags = [
        flag for option in run_command.params for flag in (*option.opts, *option.secondary_opts)
    ]
    assert [flag for flag in flags if not re.search(rf"`{flag}[` ]", reference)] == []


@pytest.mark.parametrize("function_name", [name for name in pac_size.__all__ if name.islower()])
def test_python_page_documents_all_keywords(function_name):
    [table_row] = re.findall(rf"(?m)^\| `{function_name}\(.*", PAGES["docs/python.md"])
    parameters = inspect.signature(getattr(pac_size, function_name)).parameters.values()
    keywords = [item.name for item in parameters if item.kind is item.KEYWORD_ONLY]
    assert [keyword for keyword in keywords if f"`{keyword}`" not in table_row] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        (
            "docs/spaces.md",
            [alias for name, family in FAMILIES.items() for alias in (name, *family.aliases)],
        ),
        ("docs/bounds.md", BOUND_NAMES[2:]),
        ("docs/options.md", COLUMNS),
        ("docs/options.md", METRIC_NAMES),
        ("docs/python.md", [name for name in vars(exceptions) if name.endswith("Error")]),
    ],
)
def test_manual_documents_all_registered_names(page, names):
    assert [name for name in names if f"`{name}`" not in PAGES[page]] == []


def test_readme_files_list_all_pages_and_examples():
    page_table = PAGES["README.md"].split("## Manual")[1]
    assert [name for name in PAGES if name.startswith("docs/") and name not in page_table] == []
    example_names = [path.name for path in ROOT.glob("examples/[a-z]*")]
    assert [name for name in example_names if name not in PAGES["examples/README.md"]] == []


@pytest.mark.parametrize("page", [*PAGES, "CHANGELOG.md"])
def test_relative_link_targets_and_anchors_exist(page):
    page_path = ROOT / page
    links = re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page_path.read_text(encoding="utf-8"))
    for target, anchor in links:
        target_path = page_path.parent / (target or page_path.name)
        assert target_path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target_path.read_text(encoding="utf-8"))
            anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in anchors
