"""The `pac-size` command and `python -m pac_size`."""

import gc
import os

lazy from pac_size.cli.command import run_command


def main() -> None:
    """Run the command line."""
    # A run is short and creates few reference cycles, so garbage collection during imports and
    # at exit would be a large fraction of its duration.
    gc.set_threshold(100_000)
    # pyarrow and matplotlib load NumPy, whose idle threads would busy-wait on the reader's cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        run_command(prog_name="pac-size")
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
