"""The pass rate of new tests of the projected size, drawn from made-up pilots and populations."""

import random
import statistics
from collections import Counter
from decimal import Decimal

from pac_size.core.stats.gaffke import GaffkeSample
from pac_size.evaluation.intervals import SignificanceLevel
from pac_size.evaluation.projection import project_sample_size
from pac_size.evaluation.samples import Sample
from pac_size.evaluation.settings import EvaluationSettings

PILOT_COUNT, TEST_COUNT, POPULATION_SIZE = 20, 200, 20_000
PILOT_SIZES = (30, 100, 300)
# The least score, and a function that draws a score.
DISTRIBUTIONS = {
    "binary scores": (0, lambda generator: float(generator.random() < 0.8)),
    "ratings in 5 levels": (0, lambda generator: generator.binomialvariate(4, 0.7) / 4),
    "skewed partial scores": (0, lambda generator: round(generator.betavariate(3, 0.5) * 20) / 20),
    "binary differences": (-1, lambda generator: generator.choices((-1, 0, 1), (8, 82, 10))[0]),
    "partial differences": (-1, lambda generator: generator.randint(-5, 6) / 20),
}


def measure_pass_rate(generator, scores, size, min_score, level):
    """Return the fraction of tests of `size` draws from `scores` that are certified at `level`."""
    pass_count = 0
    for _ in range(TEST_COUNT):
        counts = Counter(generator.choices(scores, k=size))
        sample = GaffkeSample(list(counts), list(counts.values())).negate_scores()
        log_p_value = sample.compute_log_p_value(-min_score, -float(level.settings.require))
        pass_count += log_p_value <= level.log_alpha
    return pass_count / TEST_COUNT


def simulate_pilot(generator, population, pilot_size, min_score):
    """Return the pass rates on a pilot and on `population`, at the size that the pilot projects."""
    pilot = generator.choices(population, k=pilot_size)
    margin = generator.uniform(0.5, 1.5) * statistics.pstdev(population) / pilot_size**0.5
    require = Decimal(f"{statistics.fmean(pilot) - margin:.5f}")
    settings = EvaluationSettings(
        "correct", bool(min_score), False, False, require=require, guarantee="error"
    )
    level = SignificanceLevel(settings, 1)
    size = project_sample_size(Sample([1] * pilot_size, pilot, pilot), min_score, level)
    return [
        measure_pass_rate(generator, scores, size, min_score, level)
        for scores in (pilot, population)
    ]


def run_section(output_directory):
    generator = random.Random(0)
    print(f"{'PASS RATE AT POWER 0.8':<24}{'from the pilot':>22}{'from the population':>24}")
    for name, (min_score, draw_score) in DISTRIBUTIONS.items():
        population = [draw_score(generator) for _ in range(POPULATION_SIZE)]
        rates = [
            simulate_pilot(generator, population, pilot_size, min_score)
            for pilot_size in PILOT_SIZES
            for _ in range(PILOT_COUNT)
        ]
        summaries = (
            f"{statistics.fmean(column):.0%} ({min(column):.0%} to {max(column):.0%})"
            for column in zip(*rates, strict=True)
        )
        print("{:<24}{:>22}{:>24}".format(name, *summaries), flush=True)


if __name__ == "__main__":
    run_section(None)
