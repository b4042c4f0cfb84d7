"""Runs cases/TOPIC.R in R and stores the answers in recorded/TOPIC.jsonl."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from tests.parity import base_r

HERE = Path(__file__).parent


def main():
    parser = argparse.ArgumentParser("python -m tests.parity.record", description=__doc__)
    every_topic = sorted(path.stem for path in HERE.glob("cases/*.R"))
    parser.add_argument("topics", nargs="*", default=every_topic, metavar="TOPIC", help="default: all")
    topics = parser.parse_args().topics
    shimmed = ",".join(name for name, value in vars(base_r).items() if callable(value))
    command = [os.environ.get("RSCRIPT", "Rscript"), "record.R", shimmed]
    # R's packages mask each other's functions, so each topic gets a process of its own.
    for topic in topics:
        if status := subprocess.run([*command, topic], cwd=HERE).returncode:
            sys.exit(status)


if __name__ == "__main__":
    main()
