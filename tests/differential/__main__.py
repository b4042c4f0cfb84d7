"""Draws random data and calls, runs them in R and in rlike, and counts the verdicts."""

import argparse
import sys
from collections import Counter

from tests.differential.calls import GENERATORS, draw_case
from tests.differential.faults import FAULTS, is_caught, verdicts_on_fault
from tests.differential.judging import UNEXPLAINED, VERDICTS, judgements
from tests.differential.session import Session


def print_table(rows):
    """Prints the counts of verdicts for each topic, in Markdown."""
    rows = rows | {"all": sum(rows.values(), Counter())}
    print("| Topic | Calls |", " | ".join(verdict.capitalize() for verdict in VERDICTS), "|")
    print("| --- " * (len(VERDICTS) + 2) + "|")
    for topic, counts in rows.items():
        cells = (counts.total(), *(counts[verdict] for verdict in VERDICTS))
        print(f"| {topic} |", " | ".join(f"{count:,}" for count in cells), "|")


def compare(topics, seeds, session, show):
    """Prints the counts, and says whether every call is accounted for."""
    rows, reasons = {topic: Counter() for topic in topics}, Counter()
    for case in (draw_case(topic, seed) for topic in topics for seed in seeds):
        shown = []
        for call, outcome, verdict, reason in judgements(case, session):
            label = f"{verdict}: {reason}" if reason else verdict
            rows[case.topic][verdict] += 1
            reasons[label] += 1
            if outcome and outcome.difference and show in label:
                shown.append(f"# {label}: {call}\n{outcome.difference}\n")
        if shown:
            print(case, *shown, sep="", flush=True)
    for label, count in sorted(reasons.items(), key=lambda item: item[0].lower()):
        print(f"{count:>7,} {label}")
    print()
    print_table(rows)
    return UNEXPLAINED not in reasons


def plant(topics, seeds, session):
    """Prints the verdicts on the calls that each fault changes, and says whether all faults are caught."""
    rows = {topic: verdicts_on_fault(topic, seeds, session) for topic in topics}
    print_table(rows)
    missed = [topic for topic, counts in rows.items() if not is_caught(counts)]
    for topic in missed:
        print(f"Not caught in {topic}: {FAULTS[topic].description}")
    return not missed


def main():
    parser = argparse.ArgumentParser("python -m tests.differential", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"default: {', '.join(GENERATORS)}")
    parser.add_argument("--seed", type=int, default=0, help="the seed of each topic's first case")
    parser.add_argument("--cases", type=int, default=150, help="how many cases of each topic")
    parser.add_argument("--show", default=UNEXPLAINED, help="print the calls whose verdict has these words")
    parser.add_argument("--cache", metavar="FOLDER", help="keep R's answers here, for the next run")
    parser.add_argument("--faults", action="store_true", help="plant a fault in each topic")
    options = parser.parse_args()
    if unknown := set(options.topics) - set(GENERATORS):
        parser.error(f"no such topic: {', '.join(unknown)}")
    topics, seeds = options.topics or list(GENERATORS), range(options.seed, options.seed + options.cases)
    with Session(options.cache) as session:
        if options.faults:
            sys.exit(not plant(topics, seeds, session))
        sys.exit(not compare(topics, seeds, session, options.show))


if __name__ == "__main__":
    main()
