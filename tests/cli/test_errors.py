"""Invalid arguments give an error that names the option, the value and a correction."""

import re

import pytest

from pac_size import PacSizeError, necessary, solve, space


@pytest.mark.parametrize(
    "value", ["", "2,,3", "0", "2,-3", "2.5", "two", "2x0", "2x", "nan", "2x999999999999"]
)
def test_invalid_cardinalities_are_rejected(get_cli_error, value):
    assert f"--card '{value}'" in get_cli_error("--space terms --card", value)
    with pytest.raises(PacSizeError, match=r"^card"):
        space("terms", card=value)


@pytest.mark.parametrize("option", ["epsilon", "delta"])
@pytest.mark.parametrize(
    ("value", "hint"),
    [
        *(
            (value, "above 0 and below 1")
            for value in ("0", "1", "-0.1", "100%", "nan", "inf", "x")
        ),
        ("0,05", "decimal point"),
        ("2,5%", "decimal point"),
        ("5", "write 5%"),
        ("1e-1999999999999999997%", "above 0 and below 1"),
        ("1e-999999999", "at least 1e-1000"),
        ("0." + "1" * 101, "100 significant digits"),
    ],
)
def test_invalid_probability_is_rejected_with_hint(get_cli_error, option, value, hint):
    message = get_cli_error(f"--space test --{option}", value)
    assert f"--{option} '{value[:50]}" in message
    assert hint in message
    with pytest.raises(PacSizeError, match=hint):
        solve(space("test"), **{"epsilon": 0.1, "delta": 0.1, option: value})


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--k 3", "--space is missing"),
        ("--space kcfn", "Did you mean 'kcnf'?"),
        ("--space kcnf --card 2,2", "needs --k"),
        ("--space terms --card 1,1", "at least two values"),
        ("--space terms --card 2 --k 3", "--k '3': --space terms does not use this"),
        ("--space vc --vc 3 --card 2", "--card '2': --space vc does not use this"),
        ("--space kterm --card 2,3 --k 1:7", "--k '7': only 6 such terms exist"),
        ("--space kterm --card 2,3 --k 1 --term-size 3", "only 2 features"),
        ("--space kterm --card 2,3 --k 1 --term-size some", "give all, any"),
        ("--space kcnf --card 2x20000 --k 20000", "past the limit"),
        ("--space vc --vc 1:5:0", "the step is zero"),
        ("--space vc --vc 5:1", "stop is below its start"),
        ("--space vc --vc 1:2:3:4", "start:stop:step"),
        ("--space vc --vc 1:1000000000000", "limit is 10,000,000 rows"),
        ("--space vc --vc 1:1000000", "25,000,000 rows"),
        ("--space vc --vc 1:10000 --format table", "--format table"),
        ("--space vc --vc 1:200 --explain", "--explain is 100"),
        ("--space test --epsilon .1:.2", "needs a step"),
        ("--space test --epsilon .1:.2:0", "the step is zero"),
        ("--space test --epsilon .2:.1:.1", "stop is below its start"),
        ("--space test --samples 10,000", "thousands separators"),
        ("--space test --samples rows", "Add --data"),
        ("--space test --target y", "Add --data"),
        ("--space test --columns sample", "Did you mean 'samples'?"),
        ("--space test --format xml", "Choose from csv"),
        ("--space finite --size 9^9^9", "one power"),
        ("--space finite --size 0", "from 1"),
        ("--space table --card 2x2000 --columns hypotheses", "Use ln_hypotheses"),
        ("--space table --card 99x1000000", "the limit"),
        ("--space vc --vc 3 --classes 3", "two classes only"),
        ("--space finite --size 9 --classes 3 --noise .1", "--noise is for two classes"),
        ("--space test --noise .5", "below 0.5"),
        ("--space test --error-rate .03", "at or above --epsilon 0.01"),
        ("--space test --samples 100 --errors 20 --epsilon .1", "at or above --epsilon 0.1"),
        ("--space test --samples 100,10 --errors 20", "more than --samples 10"),
        ("--space test --samples 9 --epsilon .1 --delta .1 --guarantee excess", "nothing to solve"),
        ("--space test --samples 9 --epsilon .1 --delta .1 --errors 1", "solve for the errors"),
        ("--space test --errors 1 --error-rate .001", "Remove one of them"),
        ("--space test --errors 1 --guarantee excess", "Remove one of them"),
        ("--space test --power .9", "Add --expected-error"),
        ("--space test --expected-error .01", "raise --epsilon"),
        ("--space test --expected-error .001 --samples 9", "remove --samples"),
        ("--space vc --vc 3 --expected-error .001", "Use --space test"),
        ("--space vc --vc 3 --bound occam", "Choose from blog, best, moment, blumer, lfd."),
        ("--space vc --vc 3 --bound blog --errors 2", "a consistent hypothesis"),
        ("--space test --bound anytime --guarantee gap", "bounds only the true error"),
        ("--space finite --size 9 --bound anytime --noise .1", "without label noise"),
        ("--space linear --real 3 --bound blog", "the hypothesis space 'linear'"),
        ("--space linear --real 3 --classes 3 --bound lfd", "two classes only"),
        ("--space knn --real 3", "--space test"),
        ("--space rbf-svm --real 3", "no training size can be proved"),
        ("--space tree --real 3", "Limit it with --depth or --leaves"),
        ("--space forest --real 3 --trees 9", "no training size can be proved"),
        ("--space tree --card 3", "--space table"),
        ("--space tree --real 3 --depth 2 --leaves 4", "not both"),
        ("--space tree --real 3 --depth 1001", "from 1 to 1,000"),
        ("--space linear,kcnf --k 1 --card 2 --real 3", "needs categories"),
        ("--space box --real 3 --card 2", "real features only"),
        ("--space intervals --real 2 --k 1", "one real feature"),
    ],
)
def test_invalid_arguments_are_rejected_with_reason(get_cli_error, arguments, expected):
    assert expected in get_cli_error(arguments)


def test_control_characters_are_escaped_in_error_message(get_cli_error):
    assert "'\\x1b[2J'" in get_cli_error("--space", "\x1b[2J")


@pytest.mark.parametrize(
    "call_api",
    [
        lambda: space("vc", vc=0),
        lambda: space("vc", vc=True),
        lambda: space("vc", vc=2.5),
        lambda: space("vc", vc=10**5000),
        lambda: space("vc", vc=3, dept=2),
        lambda: space("finite", size=3**20000),
        lambda: space("terms", card=[]),
        lambda: space("terms", card=[2, None]),
        lambda: space("terms", card=iter(lambda: 2, 0)),
        lambda: space(None),
        lambda: solve("vc", epsilon=0.1, delta=0.1),
        lambda: solve(space("test"), epsilon=0.1),
        lambda: solve(space("test"), samples=10),
        lambda: solve(space("test"), epsilon=float("nan"), delta=0.1),
        lambda: solve(space("test"), epsilon=[0.1], delta=0.1),
        lambda: solve(space("test"), epsilon=0.1, delta=0.1, bound=None),
        lambda: necessary(space("test"), epsilon=0, delta=0.1),
    ],
)
def test_api_raises_pac_size_error_on_invalid_arguments(call_api):
    with pytest.raises(PacSizeError):
        call_api()


@pytest.mark.parametrize(
    "arguments",
    [
        "--space mcnemar",
        "--space pair --epsilon 2%",
        "--space test --disagreement 6%",
        "--space pair --disagreement 1% --epsilon 2%",
        "--space pair --disagreement 6% --errors 2",
        "--space pair --disagreement 6% --guarantee gap",
        "--space pair --disagreement 6% --share 5%",
        "--space pair --disagreement 6% --epsilon 1e-5",
        "--space pair --disagreement 6% --samples 1e11",
        "--space pair --disagreement 6% --epsilon 2% --samples 99 --power .9",
        "--space pair --disagreement 6% --epsilon 2% --sequential",
        "--space pair --disagreement 6% --epsilon 2% --bound anytime",
        "--space linear --real 2 --share 5%",
        "--space test --sequential",
        "--space test --epsilon 2% --sequential",
        "--space test --epsilon 2%,3% --expected-error 1% --sequential",
        "--space test --epsilon 2% --expected-error 1% --sequential --guarantee gap",
        "--space test --epsilon 2% --expected-error 1% --sequential --bound anytime",
        "--space test --noise 10%",
    ],
)
def test_error_message_suggests_valid_command(get_cli_error, get_cli_stdout, arguments):
    suggested_commands = re.findall(
        r"--space \w+(?: --[a-z-]+(?: \d[\d.]*\d%?| \d%| two-sided)?)+", get_cli_error(arguments)
    )
    assert get_cli_stdout(suggested_commands[-1]).startswith("space,")


def test_sequential_plan_is_rejected_above_stage_limit(get_cli_error):
    assert "limit" in get_cli_error("--space test --epsilon 5% --expected-error 4.9% --sequential")
