"""R's answers on a few cases, kept so that pytest can plant the faults without R.

`python -m tests.differential.recording` asks R for them again.
"""

import gzip
import json
import re

from tests.differential.calls import draw_case
from tests.differential.faults import verdicts_on_fault
from tests.differential.judging import judgements
from tests.differential.session import HERE, Session

PATH = HERE / "recorded.json.gz"
# Small cases in which the topic's fault changes a call that a kind excuses when it is right.
SEEDS = {
    "lm": [211],
    "anova": [893],
    "single_terms": [130, 250],
    "predict": [148, 161],
    "influence": [184],
    "step": [161, 175],
    "glm": [188, 366],
    "regsubsets": [139, 144],
    "glmnet": [145],
    "lars": [138],
    "pls": [202],
    "diagnostics": [216],
    "classical": [358],
    "sandwiches": [21],
    "glm_nb": [4],
    "categories": [2],
    "discriminants": [8],
    "zeros": [2],
    "rlm": [0],
    "rq": [19],
    "glmer": [7],
    "lmer": [39],
    "nlme": [81],
    "fixest": [1],
    "instruments": [2],
    "gam": [48],
    "loess": [28],
    "smooth_spline": [9],
    "nls": [17],
    "backfitting": [0],
    "survival": [71],
}


class Recorded:
    """Stands in for a `Session`, or takes down the answers of one."""

    def __init__(self, session=None):
        self.session = session
        self.answers = {} if session else json.loads(gzip.decompress(PATH.read_bytes()))

    def ask(self, question):
        # A question can hold rlike's answer, whose last bits depend on the machine.
        key = re.sub(r"\d\.\d{15}e[-+]\d+", lambda number: f"{float(number[0]):.10e}", question)
        if self.session:
            self.answers[key] = json.dumps(self.session.ask(question))
        assert key in self.answers, f"Run python -m tests.differential.recording. R has not seen:\n{question}"
        return json.loads(self.answers[key])


def main():
    with Session() as session:
        recorded = Recorded(session)
        for topic, seeds in SEEDS.items():
            verdicts_on_fault(topic, seeds, recorded)
            for seed in seeds:
                judgements(draw_case(topic, seed), recorded)
    PATH.write_bytes(gzip.compress(json.dumps(recorded.answers).encode(), mtime=0))


if __name__ == "__main__":
    main()
