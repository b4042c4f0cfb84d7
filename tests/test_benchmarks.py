import re

import rlike
from tests.benchmarks.__main__ import chosen_workloads
from tests.benchmarks.catalogue import in_r


def test_every_public_function_is_timed():
    runs = " ".join(workload.rlike.run for workload in chosen_workloads([]))
    assert set(rlike._PUBLIC) - set(re.findall(r"(\w+)\(", runs)) == set()


def test_calls_are_respelled_for_r():
    assert (
        in_r("cv_glmnet('y ~ x_1', keep=True, s='lambda.min')")
        == "cv.glmnet(y ~ x_1, keep=TRUE, s='lambda.min')"
    )
    assert in_r("result.se_fit") == "result$se.fit"
