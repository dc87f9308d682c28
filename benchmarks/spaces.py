"""Every hypothesis space, at an ordinary size and a large one."""

from benchmarks.timing import print_row
from benchmarks.workloads import GRID, LOAN_CARDINALITIES, measure_cli_and_api

# Each family at an ordinary size and at a large one.
SPACES = {
    "terms": [{"card": LOAN_CARDINALITIES}, {"card": "10x100000"}],
    "kterm": [{"card": LOAN_CARDINALITIES, "k": 3}, {"card": "2x100000", "k": 10**6}],
    "kcnf": [{"card": LOAN_CARDINALITIES, "k": 3}, {"card": "3x100000", "k": 5}],
    "kdnf": [{"card": LOAN_CARDINALITIES, "k": 2}, {"card": "2x1000", "k": 5}],
    "vc": [{"vc": 10}, {"vc": 100_000}],
    "finite": [{"size": "3^10"}, {"size": "2^60000"}],
    "test": [{}, {"models": 10**6}],
    "conjunction": [{"card": LOAN_CARDINALITIES}, {"card": "2x100000"}],
    "table": [{"card": LOAN_CARDINALITIES}, {"card": "2x100000"}],
    "list": [{"card": LOAN_CARDINALITIES, "k": 2}, {"card": "4x100000", "k": 2}],
    "tree": [{"real": 10, "depth": 6}, {"real": 200, "depth": 30}],
    "forest": [{"real": 10, "leaves": 31, "trees": 100}, {"real": 200, "depth": 12, "trees": 1000}],
    "linear": [{"real": 10, "classes": 3}, {"real": 100_000}],
    "mlp": [{"real": 10, "layers": "100"}, {"real": 784, "layers": "128,64", "classes": 10}],
    "hard-svm": [{"real": 10}, {"real": 100_000}],
    "tightest-box": [{"real": 4}, {"real": 100_000}],
    "box": [{"real": 4}, {"real": 100_000}],
    "intervals": [{"real": 1, "k": 3}, {"real": 1, "k": 10**6}],
}


def run_section(_output_directory):
    print_row(
        "25 ROWS UNDER BEST / IMPORT CLICK (at most 10 if ordinary)",
        "CLI",
        "API",
        "large CLI",
        "large API",
    )
    for name, sizes in SPACES.items():
        sweep_values = {"epsilon": GRID, "delta": GRID}
        print_row(
            name,
            *(
                x
                for size in sizes
                for x in measure_cli_and_api(name, size, {"bound": "best"}, sweep_values)
            ),
        )
