"""One R process that answers cases as they come, and a folder that keeps its answers."""

import functools
import hashlib
import json
import os
import re
import subprocess
from pathlib import Path

from tests.parity import base_r
from tests.parity.replay import HERE as PARITY

HERE = Path(__file__).parent
SHIMMED = ",".join(name for name, value in vars(base_r).items() if callable(value))


def digest(*texts):
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:20]


@functools.cache
def _scripts():
    """The scripts behind every answer, and each file of remedies with a pattern for its functions."""
    always = [path.read_text("utf-8") for path in (HERE / "answer.R", *sorted(PARITY.glob("*.R")))]
    remedies = [path.read_text("utf-8") for path in sorted(HERE.glob("kinds/*.R"))]
    names = ("|".join(re.findall(r"(?m)^(\w+) <- function", text)) for text in remedies)
    return digest(SHIMMED, *always), dict(zip(remedies, names, strict=True))


class Session:
    """R, started by the first question that the `cache` folder cannot answer."""

    def __init__(self, cache=None):
        self.cache, self.process = cache, None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.process.communicate()

    def ask(self, question):
        """R's recording of each statement of a case, but for those inside `r_only`."""
        if not self.cache:
            return json.loads(self._answer(question))
        always, remedies = _scripts()
        used = (text for text, names in remedies.items() if re.search(rf"\b({names})\(", question))
        path = Path(self.cache, f"{digest(question, always, *used)}.json")
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(self._answer(question), "utf-8")
        return json.loads(path.read_text("utf-8"))

    def _answer(self, question):
        if not self.process:
            command = [os.environ.get("RSCRIPT", "Rscript"), str(HERE / "answer.R"), SHIMMED]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.process = subprocess.Popen(command, cwd=PARITY, encoding="utf-8", **pipes)
        print(json.dumps(question), file=self.process.stdin, flush=True)
        for line in self.process.stdout:
            if line.startswith("ANSWER "):
                return line.removeprefix("ANSWER ")
        raise RuntimeError(f"R stopped at this case:\n{question}")
