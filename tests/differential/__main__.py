"""Draws random data and calls, runs them in R and in rlike, and counts the disagreements by kind."""

import argparse
import sys
from collections import Counter

from tests.differential.calls import GENERATORS, draw_case
from tests.differential.kinds.table import UNEXPLAINED, kind_of
from tests.differential.remedies import remedied
from tests.differential.running import ask_r, outcomes

BATCH = 250


def judged(cases):
    """Each call's outcome with its kind of disagreement, or None."""
    doubtful = []
    for case, recording in zip(cases, ask_r(cases), strict=True):
        found = list(outcomes(case, recording))
        yield from ((outcome, None) for outcome in found if not outcome.difference)
        if disputed := [outcome for outcome in found if outcome.difference]:
            doubtful.append((recording, remedied(case), disputed))
    answers = iter(ask_r([variant for _, variants, _ in doubtful for variant in variants.values()]))
    for recording, variants, disputed in doubtful:
        opinions = {"plain": recording} | {name: next(answers) for name in variants}
        for outcome in disputed:
            outcome.opinions = opinions
            yield outcome, kind_of(outcome)


def main():
    parser = argparse.ArgumentParser("python -m tests.differential", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"default: {', '.join(GENERATORS)}")
    parser.add_argument("--seed", type=int, default=0, help="the seed of each topic's first case")
    parser.add_argument("--cases", type=int, default=150, help="how many cases of each topic")
    parser.add_argument("--show", default=UNEXPLAINED, help="print the cases of kinds with these words")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(GENERATORS):
        parser.error(f"no such topic: {', '.join(unknown)}")
    seeds = range(options.seed, options.seed + options.cases)
    cases = [draw_case(topic, seed) for topic in options.topics or GENERATORS for seed in seeds]
    counts = Counter()
    for start in range(0, len(cases), BATCH):
        for outcome, kind in judged(cases[start : start + BATCH]):
            counts[kind or ("agree: both refuse" if outcome.error else "agree")] += 1
            if kind and options.show in kind:
                print(f"{outcome.case}# {kind}: {outcome.step['r']}\n{outcome.difference}\n", flush=True)
    print(f"{counts.total():>7,} calls in {len(cases):,} cases")
    for kind, count in sorted(counts.items(), key=lambda item: item[0].lower()):
        print(f"{count:>7,} {kind}")
    sys.exit(UNEXPLAINED in counts)


if __name__ == "__main__":
    main()
