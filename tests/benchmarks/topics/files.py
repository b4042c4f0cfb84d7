"""Reading a CSV file, which each contender first writes for itself."""

from tests.benchmarks.topics.lm import with_text
from tests.benchmarks.workload import R, Rlike, Workload

READ = Rlike(
    "read_csv(file.name)",
    "result['y']",
    "import tempfile; file = tempfile.NamedTemporaryFile(); d.round(6).to_csv(file.name, index=False)",
)
WRITE_IN_R = (
    "d[] <- lapply(d, function(x) if (is.numeric(x)) round(x, 6) else x); write.csv(d, file <- tempfile())"
)
PEERS = {"R": R("read.csv(file)", "result$y", WRITE_IN_R)}

WORKLOADS = [Workload("read_csv", with_text, (200_000, 20), (200, 9), READ, PEERS, ratio=2, tolerance=1e-6)]
