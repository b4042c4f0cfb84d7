"""Times rlike beside R and the Python peers, and prints a Markdown table."""

import argparse
import importlib
import re
import sys
from dataclasses import replace
from itertools import groupby

from tests.benchmarks.contest import HERE, MOST_RUNS, contest
from tests.benchmarks.timer import FRAMES
from tests.benchmarks.verdict import COLUMNS, judge


def chosen_workloads(words):
    """The workloads of the topics in `words`, and those whose name matches one of the other words."""
    topics = sorted(path.stem for path in HERE.glob("topics/*.py"))
    fragments = [word for word in words if word not in topics]
    for topic in topics:
        for workload in importlib.import_module(f"tests.benchmarks.topics.{topic}").WORKLOADS:
            if (
                not words
                or topic in words
                or any(re.search(fragment, workload.name) for fragment in fragments)
            ):
                yield workload


def batches(workloads):
    """Lists of the workloads that can share their data and their processes."""
    for _, batch in groupby(workloads, lambda one: (one.make, one.size) if one.batched else one.name):
        yield list(batch)


def print_row(cells):
    print("|", " | ".join(cell.replace("|", "\\|") for cell in cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser("python -m tests.benchmarks", description=__doc__)
    parser.add_argument("words", nargs="*", metavar="WORD", help="a topic, or a pattern in a workload's name")
    parser.add_argument("--quick", action="store_true", help="run once on small data, to check the answers")
    parser.add_argument("--alone", action="store_true", help="time rlike only")
    parser.add_argument("--budget", type=float, default=1.5, help="seconds of runs per contender")
    parser.add_argument("--seed", type=int, help="a seed in place of the workloads' own")
    parser.add_argument("--times", type=float, default=1, help="multiplies the number of rows")
    parser.add_argument(
        "--frames", choices=FRAMES, default="pandas", help="the kind of frame that rlike gets"
    )
    options = parser.parse_args()
    workloads = list(chosen_workloads(options.words))
    if not workloads:
        parser.error("no topic or workload has that name")
    print_row(COLUMNS)
    print_row(["---"] * len(COLUMNS))
    all_well = True
    if options.alone:
        workloads = [replace(workload, peers={}, ratio=None, margin=None) for workload in workloads]
    for batch in batches(workloads):
        first, most_runs = batch[0], 1 if options.quick else MOST_RUNS
        size, seeds = (first.quick, first.seeds[:1]) if options.quick else (first.size, first.seeds)
        size = (*(round(rows * options.times) for rows in size[:1]), *size[1:])
        for seed in seeds if options.seed is None else [options.seed]:
            results = contest(batch, size, seed, options.budget, most_runs, options.frames)
            for workload, outcomes in zip(batch, results, strict=True):
                cells, is_well = judge(workload, size, outcomes, options.quick)
                print_row([workload.name + (f", seed {seed}" if len(workload.seeds) > 1 else ""), *cells])
                all_well &= is_well
    sys.exit(not all_well)


if __name__ == "__main__":
    main()
