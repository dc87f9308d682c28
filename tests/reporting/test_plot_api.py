"""`pac_size.plot`: the figure for each kind of result. All data is made up."""

import io
import pickle
import subprocess
import sys
from xml.etree import ElementTree

import matplotlib as mpl
import pytest
from matplotlib.image import imread
from matplotlib.markers import MarkerStyle

from pac_size import PacSizeError, compare, forecast, plot, score, solve, space
from pac_size.exceptions import MissingDependencyError
from pac_size.reporting.plot_labels import shorten_names


def create_scores(correct_count):
    return [1] * correct_count + [0] * (200 - correct_count)


MODELS = {"middle": create_scores(170), "worst": create_scores(120), "best": create_scores(195)}
LABELS = ["no", "yes"] * 100
PROBABILITIES = {
    "old": [(index * 37 % 70 + 20 * (index % 2)) / 100 for index in range(200)],
    "new": [(index * 37 % 60 + 35 * (index % 2)) / 100 for index in range(200)],
}
TEST_SPACE = space("test")


def get_row_labels(axes):
    return [label.get_text() for label in axes.get_yticklabels()]


def get_lines_by_label(axes):
    return {line.get_label(): line for line in axes.lines}


def get_end_markers(axes):
    """Return the markers at the lower and the upper ends of the intervals."""
    styles = {name: MarkerStyle(name) for name in "<>|"}
    return [
        name
        for collection in axes.collections[1:]
        for name, style in styles.items()
        if collection.get_paths()[0].vertices.tolist()
        == style.get_path().transformed(style.get_transform()).vertices.tolist()
    ]


@pytest.mark.parametrize(
    ("command_line", "compute_result"),
    [
        ("--data {} --correct middle,worst,best", lambda: score(correct=MODELS)),
        ("--data {} --correct middle,worst,best --space pair", lambda: compare(correct=MODELS)),
        (
            "--curve 100=.7,200=.76,800=.83",
            lambda: forecast([100, 200, 800], [0.7, 0.76, 0.83]),
        ),
        (
            "--space test --epsilon 2% --expected-error 1% --sequential",
            lambda: solve(TEST_SPACE, epsilon=0.02, expected_error=0.01, sequential=True),
        ),
        (
            "--space test --samples 1000 --errors 3,9 --require 98%",
            lambda: [solve(TEST_SPACE, samples=1000, errors=k, require=0.98) for k in (3, 9)],
        ),
        (
            "--space linear,tree --real 10 --depth 2,3 --epsilon 5% --delta 1%,5%",
            lambda: (
                solve(model, epsilon=0.05, delta=delta)
                for model in (
                    space("linear", real=10),
                    *(space("tree", real=10, depth=depth) for depth in (2, 3)),
                )
                for delta in (0.01, 0.05)
            ),
        ),
        (
            "--space vc --vc 5 --epsilon 5% --delta 5%",
            lambda: solve(space("vc", vc=5), epsilon=0.05, delta=0.05, bound="blog"),
        ),
    ],
)
def test_plot_matches_image_from_command(get_cli_stdout, tmp_path, command_line, compute_result):
    lines = [MODELS, *zip(*MODELS.values(), strict=True)]
    (tmp_path / "t.csv").write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    get_cli_stdout(command_line.format(tmp_path / "t.csv"), "--plot", tmp_path / "cli.png")
    plot(compute_result()).savefig(tmp_path / "api.png")
    assert (imread(tmp_path / "api.png") == imread(tmp_path / "cli.png")).all()


def test_plot_sorts_models_and_marks_certified_rows():
    rows = score(correct=MODELS, require=0.7, delta=0.1)
    figure = plot(rows)
    axes, lines = figure.axes[0], get_lines_by_label(figure.axes[0])
    assert get_row_labels(axes) == ["best", "middle", "worst"]
    assert list(lines["certified"].get_xdata()) == [0.975, 0.85]
    assert list(lines["not certified"].get_xdata()) == [0.6]
    assert lines["certified"].get_marker() != lines["not certified"].get_marker()
    assert axes.get_xlabel() == "Accuracy"
    assert figure.get_suptitle().startswith("90% one-sided simultaneous")


@pytest.mark.parametrize(
    ("keywords", "expected_markers", "first_model"),
    [
        ({"correct": MODELS}, ["|", "|"], "best"),
        ({"correct": MODELS, "require": 0.7}, ["|", ">"], "best"),
        ({"correct": MODELS, "guarantee": "error"}, ["<", "|"], "best"),
        ({"loss": MODELS, "require": 0.7}, ["<", "|"], "worst"),
    ],
)
def test_open_end_is_an_arrow(keywords, expected_markers, first_model):
    axes = plot(score(**keywords)).axes[0]
    assert get_end_markers(axes) == expected_markers
    assert get_row_labels(axes)[0] == first_model


def test_value_label_rounds_interval_outward():
    [row] = score(correct=create_scores(180))  # SciPy gives 0.06216 to 0.15021.
    assert get_row_labels(plot(row).axes[0].child_axes[0]) == ["0.100  [0.062, 0.151]"]


def test_plot_labels_undefined_estimate():
    rows = score(["a", "b"] * 20, ["a"] * 40, metric="precision", require=0.2)
    labels = get_row_labels(plot(rows).axes[0].child_axes[0])
    assert labels[1].startswith("n/a")
    assert labels[1].endswith("not certified")


def test_title_does_not_call_separate_calls_simultaneous():
    rows = [score(correct={name: scores})[0] for name, scores in MODELS.items()]
    assert "not simultaneous" in plot(rows).get_suptitle()


def test_axis_names_auc_average_and_judge():
    auc_rows = score(LABELS, probabilities=PROBABILITIES, positive="yes")
    assert plot(auc_rows).axes[0].get_xlabel() == "AUC"
    average_rows = score(correct=MODELS, by=LABELS, average="macro")
    assert plot(average_rows).axes[0].get_xlabel() == "Accuracy (macro average)"
    judge = [1, 1, 1, 0] * 50
    axes = plot(score(correct=judge[:60] + [None] * 140, judge=judge)).axes[0]
    assert list(get_lines_by_label(axes)["judge, uncorrected"].get_xdata()) == [0.75]


def test_threshold_sweep_has_one_panel_per_group_and_metric():
    rows = score(
        LABELS,
        probabilities=PROBABILITIES["new"],
        positive="yes",
        threshold=[0.5, 0.2, 0.4],
        metric="recall,precision",
        by=["a"] * 100 + ["b"] * 100,
    )
    panels = {(axes.get_title(), axes.get_ylabel()): axes for axes in plot(rows).axes}
    assert len(panels) == 4
    for row in rows:
        axes = panels[f"group = {row.group}", row.metric.capitalize()]
        for line, column in zip(axes.lines, ("lower", "upper", "value"), strict=False):
            assert list(line.get_xdata()) == [0.2, 0.4, 0.5]
            assert [row["threshold"], row[column]] in line.get_xydata().tolist()


def test_sweep_distinguishes_spaces_that_differ_only_in_features():
    answers = [
        solve(space("terms", card=card), epsilon=epsilon, delta=0.05)
        for card in ("2x3", "2x9")
        for epsilon in (0.1, 0.2)
    ]
    assert list(get_lines_by_label(plot(answers).axes[0])) == ["card = 2x3", "card = 2x9"]


def test_names_stay_literal_when_figure_is_rendered_later():
    names = [r"$\frac$", "_$x^2$"]
    columns = dict(zip(names, PROBABILITIES.values(), strict=True))
    for keywords in ({}, {"threshold": [0.3, 0.6]}):
        figure = plot(score(LABELS, probabilities=columns, positive="yes", **keywords))
        buffer = io.BytesIO()
        with mpl.rc_context({"svg.fonttype": "none", "text.parse_math": True}):
            figure.savefig(buffer, format="svg")
        assert set(names) <= set(ElementTree.fromstring(buffer.getvalue()).itertext())


def test_sweep_figure_is_picklable():
    figure = plot(solve(TEST_SPACE, epsilon=0.1, delta=0.1))
    assert pickle.loads(pickle.dumps(figure)).axes[0].patches[0].get_width() == 22


@pytest.mark.parametrize(
    "template",
    ["{0}/{0}/run-{1}", "{0}/run-{1}/{0}.csv", "{0}{1}", "{1}{0}", "{0}{0}{1}{0}{0}"],
)
def test_long_names_stay_distinct(template):
    names = [template.format("checkpoint" * 6, index) for index in (7, 8)]
    labels = list(shorten_names(names).values())
    assert labels[0] != labels[1]
    assert max(map(len, labels)) <= 45


@pytest.mark.parametrize(
    ("create_rows", "message"),
    [
        (list, "no rows"),
        (lambda: 3, "cannot be plotted"),
        (lambda: {"lower": 0.1}, "cannot be plotted"),
        (lambda: score(correct=MODELS) + compare(correct=MODELS), "different quantities"),
        (
            lambda: [solve(TEST_SPACE, delta=0.1, **k) for k in ({"samples": 9}, {"epsilon": 0.1})],
            "different questions",
        ),
    ],
)
def test_plot_rejects_invalid_rows(create_rows, message):
    with pytest.raises(PacSizeError, match=message):
        plot(create_rows())


def test_plot_requires_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(MissingDependencyError, match=r"\[plot\]"):
        plot(score(correct=MODELS))


def test_plot_does_not_import_pyplot():
    source = (
        "import sys, pac_size; pac_size.plot(pac_size.score(correct=[0, 1]));"
        "sys.exit('matplotlib.pyplot' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", source], check=True)


def test_estimate_below_goal_is_not_rounded_up_to_goal():
    [row] = score(correct=[1] * 224 + [0] * 25, require=0.9)  # 224 / 249 = 0.8996
    [label] = get_row_labels(plot(row).axes[0].child_axes[0])
    assert label.startswith("0.899 ")
