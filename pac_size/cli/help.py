"""`--help`: an overview of the tasks, and a page for each topic."""

from collections.abc import Mapping
from typing import NamedTuple

import click

from pac_size.cli.terminal import format_flag
from pac_size.core.spaces.families import FAMILIES
from pac_size.parameters import parsing
from pac_size.parameters.definitions import SPACE_PARAMETERS


class HelpTopic(NamedTuple):
    """A page of help."""

    examples: Mapping[str, str]
    """The command line for each task description. The overview shows the first."""
    options: str
    """The parameter names, separated by spaces."""
    columns: Mapping[str, str] = {}
    """The description of each group of output columns."""
    notes: tuple[str, ...] = ()


_PROLOG = """\
Usage: pac-size [OPTIONS]

Sample sizes and confidence intervals for machine learning, from finite-sample bounds (apart from
forecasts and projections). --epsilon is the error or margin; --delta 5% is 95% confidence."""
_BLOG_EXAMPLE = """\
The PAC sample sizes of the original blog post
  pac-size --space kcnf --k 3 --card 2,2,3,3,5,10,3,3,5,5"""
_EPILOG = """\
Add --explain for a report, or --plot FILE.png for a plot. Most numbers take lists and ranges:
1,3,5 or 1%:5%:1%. For more commands, options and columns: pac-size --help TOPIC, with a [topic]
above, or conformal, spaces, files, output or all."""
_LEARNING_CURVE_EXAMPLE = """\
import pac_size, pandas
  from sklearn.ensemble import RandomForestClassifier
  from sklearn.model_selection import learning_curve
  table = pandas.read_csv("table.csv")
  X, y = pandas.get_dummies(table.drop(columns="label")), table["label"]
  sizes, _, held_out = learning_curve(RandomForestClassifier(), X, y, shuffle=True)
  print(pac_size.explain(pac_size.forecast(sizes, held_out, require=0.86)))"""
_PLAN_COMMAND = "pac-size --space test --require 90% --expected-error 5%"
_PREDICTIONS_COMMAND = "pac-size --data results.csv --target y --predictions pred"
_PROBABILITIES_COMMAND = "pac-size --data results.csv --target y --positive fraud --probabilities"
_JUDGE_COMMAND = "pac-size --data judged.csv --correct human --judge llm"

TASK_TOPICS = {
    "train": HelpTopic(
        {
            "Worst-case training set size for a generalization gap of at most 5 points": (
                "pac-size --space logistic --real 10 --guarantee gap --epsilon 5% --delta 5%"
            ),
            "The same, with the features of a table": (
                "pac-size --data table.csv --target label --space tree --depth 3 --guarantee gap"
            ),
        },
        "space card real classes "
        f"{' '.join(name for name in SPACE_PARAMETERS if name != 'models')} "
        "guarantee errors error_rate noise epsilon delta samples bound",
        {
            "samples": "A sufficient sample size.",
            "errors": "The training errors allowed. The default guarantee allows none.",
            "bound": "The inequality used.",
        },
        ("For the hypothesis spaces, see --help spaces.",),
    ),
    "forecast": HelpTopic(
        {
            "Forecast the labels needed for 86% accuracy, from a learning curve": (
                "pac-size --curve 100=71%,200=76%,400=80%,800=83% --require 86%"
            ),
            "The same from a table of training set sizes and held-out accuracies": (
                "pac-size --data curve.csv --curve train_size,val_accuracy --require 86%"
            ),
            "One forecast for each of several learners": (
                "pac-size --data curves.csv --curve train_size,val_accuracy --by learner "
                "--require 86%"
            ),
            "With only a table of labelled rows, first measure a curve in Python": (
                _LEARNING_CURVE_EXAMPLE
            ),
        },
        "curve require samples scale data by",
        {
            "forecast, low, high": "The predicted accuracy, and a 90% prediction interval.",
            "fewest, likely": "The total sizes at which high and forecast reach --require. Empty "
            "beyond 32 times the curve's largest size.",
        },
        ("A forecast is an empirical extrapolation, not a guarantee.",),
    ),
    "test": HelpTopic(
        {
            "Test set size to prove 90% accuracy with 80% power, if the true accuracy is 95%": (
                _PLAN_COMMAND
            ),
            "For a confidence interval with a margin of error of 3 points": (
                "pac-size --space test --guarantee two-sided --epsilon 3% --delta 5%"
            ),
            "To prove 90% recall at a prevalence of 3% (for precision, 3% predicted positive)": (
                f"{_PLAN_COMMAND} --share 3%"
            ),
            "With a Bonferroni correction for 20 models": f"{_PLAN_COMMAND} --models 20",
            "A sequential test, which can stop early": f"{_PLAN_COMMAND} --sequential",
            "The acceptance number and the power of a test on 200 examples": (
                f"{_PLAN_COMMAND} --samples 200"
            ),
            "The exact (Clopper-Pearson) confidence interval for 12 errors in 1,000": (
                "pac-size --space test --samples 1000 --errors 12 --guarantee two-sided --delta 5%"
            ),
        },
        "require epsilon delta guarantee expected_error power share sequential samples errors "
        "error_rate models",
        {
            "samples, errors": "Label that many, and accept with at most that many errors.",
            "pass_chance": "The power: the probability that the expected model passes.",
            "pool": "The total sample size that yields enough examples of the class.",
            "lower, upper": "The confidence interval on the true error.",
            "give_up, mean_samples": "A sequential test's rejection number and mean sample size.",
        },
    ),
    "audit": HelpTopic(
        {
            "Audit a finite population of 2,000: prove 98% correct, if about 1% are errors": (
                "pac-size --space test --population 2000 --require 98% --expected-error 1%"
            ),
            "Test the result: 3 errors in a sample of 300": (
                "pac-size --space test --population 2000 --samples 300 --errors 3 --require 98%"
            ),
            "The same from a file of binary scores": (
                "pac-size --data checked.csv --correct ok --population 2000 --require 98%"
            ),
        },
        "population require epsilon delta guarantee expected_error power samples errors error_rate",
        {
            "samples, errors": "Draw that many items at random without replacement, and accept "
            "with at most that many errors.",
            "pass_chance": "The power: the probability that the expected population passes.",
        },
    ),
    "score": HelpTopic(
        {
            "Confidence interval from a file of scores, losses or predictions": (
                r"printf 'ok\n1\n1\n0\n1\n' | pac-size --data - --correct ok"
            ),
            "Recall, precision or F1 of one class": (
                f"{_PREDICTIONS_COMMAND} --metric recall --positive fraud"
            ),
            "Macro F1 and balanced accuracy": (
                f"{_PREDICTIONS_COMMAND} \\\n    --metric f1,balanced-accuracy --average macro"
            ),
            "Clustered data: several responses to each question, in a nested JSON field": (
                "pac-size --data old.jsonl --correct result.score --id question"
            ),
            "Ratings from 1 to 5, where -1 is a missing value": (
                "pac-size --data ratings.csv --correct rating --scale 1:5 --metric score "
                "--na-values -1"
            ),
            "A loss, where lower is better": "pac-size --data asr.csv --loss wer --scale 0:2",
        },
        "data correct loss target predictions metric positive average by id scale require delta "
        "models drop na_values",
        {
            "errors, error_rate": "The observed values.",
            "lower, upper": "The confidence interval on the true error or, if the row has a "
            "metric and a value, on that metric.",
        },
        (
            "The intervals of all rows are simultaneous, by a Bonferroni correction.",
            "A missing value in a score or a prediction takes its worst case in each bound.",
        ),
    ),
    "logs": HelpTopic(
        {
            "Score each model in a log, or a directory of logs, of lm-eval, Inspect or promptfoo": (
                "pac-size --data logs"
            ),
            "Rank the models: test every pair, with a Bonferroni correction": (
                "pac-size --data logs --space pair --explain"
            ),
            "Compare each model with one baseline, named as in the model column": (
                "pac-size --data logs --space pair --baseline small"
            ),
            "The macro average over tasks": "pac-size --data logs --average macro",
        },
        "data correct loss baseline average by id require delta",
        {
            "value, lower, upper": "The mean score and its confidence interval.",
            "group": "The task or lm-eval filter, if there are several.",
            "better": "In a pair, the significantly better model. Empty if the order is unproved.",
        },
        (
            "lm-eval (lm-evaluation-harness) writes its log under --log_samples. The profile on "
            "standard error lists a log's scores, and --correct selects another.",
        ),
    ),
    "judge": HelpTopic(
        {
            "Correct an LLM judge's bias with reference labels on a random subset of rows": (
                _JUDGE_COMMAND
            ),
            "Prove a mean reference score of at least 70%": f"{_JUDGE_COMMAND} --require 70%",
            "Compare two judged models, labelled on the same rows": (
                "pac-size --data judged.csv --correct old,new --judge old_llm,new_llm --space pair"
            ),
        },
        "data judge correct loss scale require by id delta",
        {
            "samples, judged": "The number of labelled examples, and of all examples.",
            "value, lower, upper": "The corrected mean score and its confidence interval.",
            "judge_value": "The judge's uncorrected mean, which has no guarantee.",
        },
        (
            "Use one file, with the --correct column empty on unlabelled rows. Select the rows to "
            "label uniformly at random, and do not tune the judge on them. The estimator is that "
            "of prediction-powered inference.",
        ),
    ),
    "auc": HelpTopic(
        {
            "ROC AUC with a confidence interval, or a decision threshold, from probabilities": (
                f"{_PROBABILITIES_COMMAND} p"
            ),
            "Choose a threshold whose recall is proved to be at least 80%": (
                f"{_PROBABILITIES_COMMAND} p \\\n"
                "    --threshold 0.1:0.9:0.1 --metric recall --require 80%"
            ),
            "Compare two AUCs": f"{_PROBABILITIES_COMMAND} p,q --space pair",
        },
        "data target probabilities positive threshold metric require by delta",
        {
            "samples": "For the AUC, the size of the smaller class.",
            "value, lower, upper": "The metric and its confidence interval.",
            "certified": "Whether lower reaches --require.",
        },
        (
            "The intervals are simultaneous, so you may choose any certified threshold after "
            "reading them. Fix the list of thresholds before you see the data. The exit status is "
            "0 if all rows of some threshold are certified.",
        ),
    ),
    "compare": HelpTopic(
        {
            "Non-inferiority: can a cheaper model replace the old one, losing at most 1 point?": (
                "pac-size --data scores.csv --correct old,cheap --space pair --require -1%"
            ),
            "The sample size for that test, if the models disagree on 6% of examples": (
                "pac-size --space pair --disagreement 6% --require -1%"
            ),
            "The sample size to detect a difference of 2 points, by McNemar's exact test": (
                "pac-size --space pair --disagreement 6% --epsilon 2% --delta 5%"
            ),
            "A paired comparison of two files, joined on an id": (
                "pac-size --data old.jsonl --data new.jsonl --correct score --id question "
                "--space pair"
            ),
            "Each model of a long table against a baseline": (
                "pac-size --data long.csv --correct score --id item --model-column model \\\n"
                "    --space pair --baseline old"
            ),
        },
        "disagreement require epsilon delta power samples models data predictions target "
        "correct loss id model_column baseline",
        {
            "labels": "The expected number of discordant pairs.",
            "wins, losses": "Examples where the model scores above, and below, the baseline.",
            "p_value, better": "The Bonferroni-adjusted p-value, and the better model, if any.",
            "difference, lower, upper": "The model's mean score minus the baseline's, and its "
            "confidence interval. With --require the interval is one-sided.",
            "certified": "Whether lower reaches --require.",
            "disagreement": "The proportion of examples whose scores differ. A sample size assumes "
            "binary scores, so it is conservative for continuous ones.",
        },
    ),
    "gate": HelpTopic(
        {
            "Gate a build: exit with status 3 unless an accuracy, a metric or a loss is proved": (
                "pac-size --space test --samples 1000 --errors 84 --require 90%"
            ),
            "The same from a file": f"{_PREDICTIONS_COMMAND} --require 90%",
            "A loss: a mean word error rate of at most 0.12, where no row can exceed 2": (
                "pac-size --data asr.csv --loss wer --scale 0:2 --require 0.12"
            ),
        },
        "require samples errors error_rate data correct loss scale target predictions metric "
        "positive power delta",
        {
            "value": "The observed accuracy, metric or mean loss.",
            "lower, upper": "Its one-sided confidence interval.",
            "certified": "Whether lower >= --require or, for a loss, upper <= --require.",
        },
        (
            "The exit status is 0 if every row is certified, 3 if not, and 1 or 2 for an error.",
            "A mean loss weights all rows equally, so it differs from a corpus-level word error "
            "rate, which weights them by length.",
        ),
    ),
    "textbook": HelpTopic(
        {
            "Check a textbook exercise: m >= (ln|H| + ln(1/delta)) / epsilon": (
                "pac-size --space finite --size 3^10 --epsilon 0.1 --delta 0.05 --bound occam"
            ),
            "Agnostic: m >= (ln|H| + ln(1/delta)) / (2 epsilon^2); for ln(2/delta), use "
            "two-sided": (
                "pac-size --space finite --size 3^10 --epsilon 0.1 --delta 0.05 \\\n"
                "    --guarantee gap --bound hoeffding"
            ),
            "From a VC dimension: m >= (4 log2(2/delta) + 8 d log2(13/epsilon)) / epsilon": (
                "pac-size --space vc --vc 4 --epsilon 0.1 --delta 0.05 --bound blumer"
            ),
        },
        "size vc epsilon delta samples guarantee bound explain",
        {"samples": "The least integer m that satisfies --bound, by default the tightest bound."},
    ),
}
HELP_TOPICS = {
    **TASK_TOPICS,
    "conformal": HelpTopic(
        {
            "A conformal calibration set size: 90% coverage with 95% confidence, at alpha = 8%": (
                "pac-size --space test --error-rate 8% --epsilon 10% --delta 5%"
            ),
            "The exact cutoff for 90% coverage, given 1,000 calibration examples": (
                "pac-size --space test --samples 1000 --epsilon 10% --delta 5%"
            ),
        },
        "epsilon delta error_rate errors samples",
        {
            "samples": "A sufficient size of the calibration set.",
            "errors": "Use the (errors + 1)th largest nonconformity score as the cutoff, or any "
            "larger value, such as the usual conformal quantile at alpha = --error-rate.",
        },
        (
            "This is the training-conditional (PAC) guarantee of split conformal prediction: with "
            "probability 1 - delta over the calibration set, coverage is at least 1 - epsilon. It "
            "assumes i.i.d. examples, and a score function that was fixed before calibration.",
        ),
    ),
    "spaces": HelpTopic({}, "space"),
    "files": HelpTopic(
        {},
        "data target drop na_values categorical continuous bins headerless sheet separator "
        "encoding",
    ),
    "output": HelpTopic({}, "format columns header explain plot version help"),
}


def format_help(context: click.Context, topic_name: str) -> str:
    """Return the page for `topic_name`: "jobs" for the overview, one topic, or "all"."""
    topic_name = parsing.parse_choice("help", topic_name, ["jobs", *HELP_TOPICS, "all"])
    if topic_name == "jobs":
        examples = (
            _format_examples(topic)[0].replace("\n", f" [{name}]\n", count=1)
            for name, topic in TASK_TOPICS.items()
        )
        return "\n\n".join([_PROLOG, "\n".join([_BLOG_EXAMPLE, *examples]), _EPILOG])
    if topic_name == "all":
        pages = (f"[{name}]\n{_format_topic(context, name)}" for name in HELP_TOPICS)
        return "\n\n".join([_PROLOG, _BLOG_EXAMPLE, *pages])
    return _format_topic(context, topic_name)


def _format_examples(topic: HelpTopic) -> list[str]:
    return [f"{task}\n  {command_line}" for task, command_line in topic.examples.items()]


def _format_topic(context: click.Context, name: str) -> str:
    topic, formatter = HELP_TOPICS[name], context.make_formatter()
    options = {option.name: option for option in context.command.get_params(context)}
    for example in _format_examples(topic):
        formatter.write(f"{example}\n")
    for note in topic.notes:
        formatter.write_paragraph()
        formatter.write_text(note)
    with formatter.section("Options"):
        records = (options[option].get_help_record(context) for option in topic.options.split())
        formatter.write_dl([record for record in records if record])
    if name == "spaces":
        with formatter.section("Spaces"):
            formatter.write_dl([(family, _describe_family(family)) for family in FAMILIES])
    if topic.columns:
        with formatter.section("Columns"):
            formatter.write_dl(list(topic.columns.items()))
    return formatter.getvalue().rstrip()


def _describe_family(name: str) -> str:
    family = FAMILIES[name]
    options = [*map(format_flag, family.required), " or ".join(map(format_flag, family.limited_by))]
    usage = ", ".join(
        filter(None, [*options, *(f"[{format_flag(key)}]" for key in family.optional)])
    )
    return f"{family.summary}: {usage}" if usage else family.summary
