"""Random arguments give either well-formed output or only an error message."""

import csv
import io
import json
import re
from pathlib import Path

from hypothesis import event, given, settings
from hypothesis import strategies as st

from pac_size.cli.command import run_command
from pac_size.core.bounds.registry import BOUND_NAMES
from pac_size.core.problems import GUARANTEES
from pac_size.core.spaces.families import FAMILIES
from pac_size.reporting.columns import COLUMNS
from pac_size.reporting.formatters import FORMATS

LOANS_PATH = Path(__file__).parents[2] / "examples" / "made-up-loans.csv"
INTEGERS = ["1", "2", "3", "7", "40", "1000", "1,2", "2:4"]
PROBABILITIES = ["0.05", "30%", "0.999999", "1e-7", "0.5", "1e-400", "0.1,0.2"]
RATES = ["0", "1", "1e-9", "0.001", "4%", "0.3", "0.49"]
VALUES_BY_OPTION = {
    **dict.fromkeys(["k", "depth", "leaves", "trees", "degree", "models"], INTEGERS),
    "vc": [*INTEGERS, "1e18"],
    "real": ["1", "2", "300", "1e9"],
    "card": ["2", "2,3,5", "2x40", "7x3,1", "1000x1200"],
    "classes": ["2", "3", "1000"],
    "size": ["1", "973", "3^10", "2^60000", "1e100^1e18"],
    "layers": ["1", "64,32", "9x30"],
    "term-size": ["all", "any", "1", "2"],
    "splits": ["subset", "one-hot"],
    "epsilon": PROBABILITIES,
    "delta": PROBABILITIES,
    "samples": [*INTEGERS, "1e6", "1e17", "1e100"],
    "errors": ["0", "1", "50", "1e9"],
    **dict.fromkeys(["error-rate", "noise", "expected-error"], RATES),
    "share": PROBABILITIES,
    "population": ["1", "7", "2000", "1e12"],
    "require": ["90%", "-1%", "0", "1", "0.5", "0.999999999"],
    "disagreement": ["1", "0.5", "0.31", "1e-7"],
    "guarantee": GUARANTEES,
    "bound": [*BOUND_NAMES, "best", "best,moment"],
    "format": list(FORMATS),
    "columns": [",".join(COLUMNS), "samples,necessary", "ln_hypotheses,vc_max"],
}
VALUE_OPTIONS = [p.opts[0] for p in run_command.params if not p.is_flag and p.name != "plot"]
CELL_PATTERN = re.compile(r"|[a-z-]+|-?\d+(\.\d+)?(e[-+]\d+)?|\d+\^\d+|[\d,]+")
characters = st.characters(codec="utf-8", min_codepoint=1)  # An argument cannot hold a NUL.
random_text = st.text(characters, max_size=12) | st.text("0123456789.,:%ex^- ", max_size=9)


@st.composite
def generate_arguments(draw):
    name = draw(st.sampled_from([*FAMILIES, *["test"] * 5, "pair"]))
    family = FAMILIES[name]
    options = [key.replace("_", "-") for key in (*family.required, *family.optional)]
    options += draw(st.permutations(family.limited_by))[:1]
    feature_options = {"categorical": [["card"]], "real": [["real"]], "none": [[]]}
    options += draw(
        st.sampled_from(
            feature_options.get(family.features, [["card"], ["real"], ["card", "real"]])
        )
    )
    options += draw(st.permutations(["epsilon", "delta", "samples"]))[
        : draw(st.sampled_from([2, 2, 3]))
    ]
    options += {"pair": ["disagreement"], "test": ["share"] * draw(st.booleans())}.get(name, [])
    if family.held_out:
        options += draw(st.lists(st.sampled_from(["population", "require"]), unique=True))
        if "require" in options and draw(st.booleans()):
            options = [key for key in options if key != "epsilon"]
    options += ["guarantee"] * draw(st.sampled_from([0, 0, 1]))
    options += draw(
        st.permutations(["guarantee", "errors", "error-rate", "noise", "expected-error"])
    )[: draw(st.integers(0, 1))]
    options += draw(
        st.lists(st.sampled_from(["classes", "bound", "format", "columns"]), unique=True)
    )
    arguments = {f"--{key}": draw(st.sampled_from(VALUES_BY_OPTION[key])) for key in options}
    return {"--space": name, **arguments}


def assert_well_formed_output(run_cli, arguments, *flags):
    result = run_cli([*(f"{option}={value}" for option, value in arguments.items()), *flags])
    event(f"exit {result.exit_code}")
    if result.exit_code and not (result.exit_code == 3 and "--require" in arguments):
        assert result.exit_code in (1, 2)
        assert result.stdout == ""
        assert "Error: " in result.stderr
        return
    assert result.stdout.endswith("\n")
    assert not re.search(r"\b(inf|nan|None)\b", result.stdout)
    output_format = arguments.get("--format", "csv").strip().lower()
    if "--explain" in flags:
        assert re.match(r".+\.(\*\*)?\n\n(## )?(Results|Next step)\n", result.stdout)
        assert result.stdout.isascii()
    elif output_format == "json":
        assert all(isinstance(row, dict) for row in json.loads(result.stdout))
    elif output_format == "csv":
        rows = list(csv.reader(io.StringIO(result.stdout)))
        assert len({max(1, len(row)) for row in rows}) == 1
        assert all(CELL_PATTERN.fullmatch(cell) or cell in COLUMNS for row in rows for cell in row)


@settings(max_examples=400)
@given(
    generate_arguments(),
    st.sampled_from([[], [], ["--explain"], ["--header"], ["--no-header"], ["--sequential"]]),
)
def test_output_is_well_formed_with_random_option_combinations(run_cli, arguments, flags):
    assert_well_formed_output(run_cli, arguments, *flags)


@settings(max_examples=500)
@given(generate_arguments(), st.data())
def test_output_is_well_formed_with_random_option_text(run_cli, arguments, data):
    option = data.draw(st.sampled_from(list(arguments)) | st.sampled_from(VALUE_OPTIONS))
    value = data.draw(
        random_text.filter(lambda text: text != "-" and not re.search(r":.*[\d^e]{3}", text))
    )
    assert_well_formed_output(run_cli, {**arguments, option: value})


@given(
    st.sampled_from(
        [
            "target",
            "drop",
            "categorical",
            "continuous",
            "bins",
            "sheet",
            "separator",
            "encoding",
            "by",
        ]
    ),
    random_text,
)
def test_output_is_well_formed_with_random_table_option_text(run_cli, option, value):
    arguments = {"--space": "linear", "--data": LOANS_PATH, "--drop": "loan_id", "--delta": "0.1"}
    assert_well_formed_output(run_cli, {**arguments, f"--{option}": value})


@settings(max_examples=300)
@given(
    prefix=st.sampled_from(
        [b"", b"a,b\n1,x\n2,y\n", b"a\n1\n2\n", b'{"a":1}\n', b"PAR1", b"\x1f\x8b"]
    ),
    suffix=st.binary(max_size=40) | st.text('ab1,;."\n\r\t é', max_size=40).map(str.encode),
    target=st.sampled_from([{}, {"--target": "a"}]),
)
def test_output_is_well_formed_with_random_file_contents(
    run_cli, tmp_path_factory, prefix, suffix, target
):
    path = tmp_path_factory.getbasetemp() / "random.csv"
    path.write_bytes(prefix + suffix)
    assert_well_formed_output(
        run_cli, {"--space": "linear", "--data": path, "--delta": "0.1", **target}
    )
