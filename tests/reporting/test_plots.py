"""`--plot`: the contents of the figure and of the saved file."""

import re

import pytest
from matplotlib.figure import Figure


@pytest.fixture
def render_plot(get_cli_stdout, tmp_path, monkeypatch):
    """Return a function that runs a command line and returns its stdout and plot axes."""
    figures, savefig = [], Figure.savefig

    def capture_figure(figure, *arguments, **settings):
        figures.append(figure)
        savefig(figure, *arguments, **settings)

    monkeypatch.setattr(Figure, "savefig", capture_figure)
    return lambda command_line: (
        get_cli_stdout(command_line, "--plot", tmp_path / "plot.png"),
        figures[-1].axes[0],
    )


@pytest.mark.parametrize(
    ("suffix", "signature"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")]
)
def test_plot_writes_file_format_without_changing_rows(get_cli_stdout, tmp_path, suffix, signature):
    path = tmp_path / f"plot.{suffix}"
    assert get_cli_stdout("--space vc --vc 5 --plot", path) == get_cli_stdout("--space vc --vc 5")
    assert path.read_bytes().startswith(signature)


def test_plot_has_one_line_per_delta(render_plot):
    rows, axes = render_plot("--space test --delta 0.01,0.05 --columns samples")
    assert [line.get_label() for line in axes.lines] == ["δ = 0.010", "δ = 0.050"]
    assert list(axes.lines[1].get_xdata()) == [0.01, 0.02, 0.03, 0.04, 0.05]
    assert list(axes.lines[1].get_ydata()) == list(map(int, rows.split()[1::2]))


def test_plot_has_swept_parameter_on_x_axis_and_one_line_per_bound(render_plot):
    _, axes = render_plot("--space vc --vc 1,10,1000 --epsilon .1 --delta .1 --bound blog,best")
    assert [line.get_label() for line in axes.lines] == ["blog", "best"]
    assert (axes.get_xlabel(), axes.get_xscale(), axes.get_yscale()) == (
        "VC dimension",
        "log",
        "log",
    )


def test_line_is_horizontal_when_space_lacks_swept_parameter(render_plot):
    _, axes = render_plot("--space linear,tree --real 10 --depth 1:3 --epsilon .05 --delta .05")
    assert list(axes.lines[0].get_ydata()) == [1233, 1233]


def test_legend_distinguishes_tiny_deltas(render_plot):
    _, axes = render_plot("--space test --delta 1e-40,2.5e-60")
    assert [line.get_label() for line in axes.lines] == ["δ = 1e-40", "δ = 2.5e-60"]


def test_plot_has_bars_without_numeric_sweep(render_plot):
    _, axes = render_plot("--space linear,tree --real 10 --depth 3 --epsilon .05 --delta .05")
    assert [bar.get_width() for bar in axes.patches] == [1233, 1367]


def test_axis_shows_log10_outside_float_range(render_plot):
    _, axes = render_plot("--space test --samples 1e5,1e6 --epsilon .1")
    assert axes.get_ylabel().endswith("(log10)")
    assert axes.lines[0].get_ydata()[0] == pytest.approx(-4575.749, abs=1e-3)


def test_plot_writes_no_file_for_invalid_request(get_cli_error, tmp_path):
    assert ".png, .svg or .pdf" in get_cli_error("--space test --plot", tmp_path / "plot.gif")
    assert "cannot write it" in get_cli_error(
        "--space test --plot", tmp_path / "no" / "p.png", status=1
    )
    message = get_cli_error("--space vc --vc 1:9 --delta 1%:20%:1% --plot", tmp_path / "plot.png")
    assert re.search("over 50 lines.*--epsilon or --delta", message)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("command_line", "label"),
    [
        ("test", "ε: true error"),
        ("test --guarantee gap", "ε: gap"),
        ("test --guarantee two-sided", "ε: margin"),
        ("pair --disagreement 10%", "ε: difference"),
    ],
)
def test_axis_label_describes_epsilon(render_plot, command_line, label):
    assert render_plot(f"--space {command_line} --delta 5%")[1].get_xlabel().startswith(label)


def test_error_bars_match_confidence_intervals(render_plot):
    command_line = "--space test --guarantee two-sided --samples 100 --errors 0,9 --delta 5%"
    rows, axes = render_plot(f"{command_line} --columns lower,upper")
    bars = [end[0] for bar in axes.collections[0].get_segments() for end in bar]
    assert bars == pytest.approx([float(cell) for row in rows.split() for cell in row.split(",")])


def test_plot_has_both_stopping_boundaries_for_sequential_test(render_plot):
    _, axes = render_plot("--space test --epsilon 2% --expected-error 1% --sequential")
    assert [tuple(line.get_xydata()[0]) for line in axes.lines] == [(296, 0), (296, 6)]


def test_plot_shows_acceptance_numbers_when_some_sizes_are_infeasible(render_plot):
    _, axes = render_plot("--space test --samples 100,150,1000 --epsilon 2% --delta 5%")
    assert list(axes.lines[0].get_ydata()[1:]) == [0, 12]


def test_plot_warns_when_glyphs_are_missing(run_cli, tmp_path):
    (tmp_path / "t").write_text("ok,group\n1,\N{EGYPTIAN HIEROGLYPH A001}\n", encoding="utf-8")
    command_line = f"--data {tmp_path}/t --encoding utf-8 --correct ok --plot {tmp_path}/plot"
    assert "lacks some letters" in run_cli(f"{command_line}.png --by group").stderr
    assert (
        "Warning"
        not in run_cli(f"{command_line}.svg --by group").stderr
        + run_cli(f"{command_line}.png").stderr
    )
