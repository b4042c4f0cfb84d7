import io
import subprocess
import sys
from pathlib import Path

import pytest

from rlike import data
from rlike.arguments import Setting
from rlike.command import fitters, main
from tests.fitters.registry import every_fitter, training_rows

SAVED = Path(__file__).parent / "files" / "saved"
PRINTED_BY_R = """
Call:
lm(formula = dist ~ speed, data = cars)

Coefficients:
(Intercept)        speed
    -17.579        3.932

"""

pytestmark = pytest.mark.filterwarnings("default::rlike.errors.RlikeWarning")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        status = main([str(word) for word in words])
        printed = capsys.readouterr()
        return status, "".join(line.rstrip() + "\n" for line in printed.out.splitlines()), printed.err

    return run


def test_every_source_prints_rs_report(run, monkeypatch):
    cars = data("cars")
    cars.to_csv("cars.csv")
    cars.to_csv("cars.tsv", sep="\t")
    cars.to_parquet("cars.parquet")
    cars.astype(float).to_csv("cars.txt", sep=";", decimal=",")
    for source in (["cars"], ["cars.csv"], ["cars.tsv"], ["cars.parquet"], ["cars.txt", "sep=;", "dec=,"]):
        assert run("lm", "dist ~ speed", *source, "--show", "print") == (0, PRINTED_BY_R, "")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("cars.csv").read_bytes())))
    assert run("lm", "dist ~ speed", "-", "--show", "print")[1] == PRINTED_BY_R.replace("cars", "stdin")
    assert "data = kinds" in run("lm", "real ~ 1", SAVED / "kinds.rds")[1]


def test_options_reach_the_fitter_and_the_report(run):
    printed = run("lm", "dist ~ speed", "cars", "--digits", "3", "subset=speed > 9", "tol=1e-9")[1]
    assert "subset = speed > 9" in printed
    assert "on 42 degrees of freedom" in printed
    assert "Analysis of Variance Table" in run("lm", "dist ~ speed", "cars", "--show", "anova")[1]


@every_fitter
def test_every_fitter_is_a_command(run, fitter):
    assert fitter.function in fitters().values()
    if any(isinstance(value, Setting) for value in fitter.options.values()):
        pytest.skip("A command line cannot spell a call such as corAR1()")
    training_rows().to_parquet("rows.parquet")
    values = {name: getattr(value, "__name__", value) for name, value in fitter.options.items()}
    options = [f"{name}={value}" for name, value in values.items()]
    status, printed, _ = run(fitter.function.__name__, fitter.formula, "rows.parquet", *options, "--seed", 1)
    assert status == 0
    # A long call ends the same way wherever it was made.
    assert printed.split()[-5:] == str(fitter.report(fitter.fit(training_rows()))).split()[-5:]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["lmm", "dist ~ speed", "cars"], "Did you mean 'lm'"),
        (["lm", "dist ~ speed", "carz"], "Did you mean 'cars'"),
        (["lm", "dist ~ speed", "absent.csv"], "no file 'absent.csv'"),
        (["lm", "dist ~ +*", "cars"], "Unexpected '*'"),
        (["lm", "dist ~ cars$speed", "cars"], "'cars' is neither"),
        (["lm", "dist ~ speed", "cars", "sub=1"], "Did you mean 'subset'"),
        (["lm", "dist", "~", "speed", "cars"], "put the formula in quotes"),
        (["lm", "dist ~ speed", "cars", "sep=;"], "Only text files take 'sep'"),
        (["lm", "breaks ~ .", SAVED / "several.RData"], "data frames, not one"),
    ],
)
def test_a_failure_is_one_line(run, words, message):
    status, printed, complaint = run(*words)
    assert (status, printed, complaint.count("\n")) == (1, "", 1)
    assert message in complaint


def test_spoiled_numbers_stop_the_fit_until_they_are_declared_missing(run):
    Path("auto.csv").write_text("mpg,power\n18,130\n25,?\n16,150\n24,95\n")
    status, _, complaint = run("lm", "mpg ~ .", "auto.csv")
    assert status == 1
    assert "'power'" in complaint.splitlines()[-1]
    assert "1 observation deleted" in run("lm", "mpg ~ .", "auto.csv", "na_strings=[?, NA]")[1]


@pytest.mark.parametrize(("words", "status", "text"), [(["--help"], 0, "examples:"), (["lm"], 2, "required")])
def test_usage(words, status, text):
    command = [sys.executable, "-c", "from rlike.command import main; main()", *words]
    process = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[1])
    assert process.returncode == status
    assert text in process.stdout + process.stderr


def test_the_command_finds_its_fitters_in_a_fresh_process():
    program = "from rlike.command import main; raise SystemExit(main(['lm', 'dist ~ speed', 'cars']))"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert done.stderr == ""
    assert "lm(formula = dist ~ speed, data = cars)" in done.stdout


def test_values_print_on_a_console_that_is_not_unicode(tmp_path, monkeypatch):
    (tmp_path / "d.csv").write_text("y,site\n1,bern\n2,Évian\n4,Évian\n", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
    assert main(["lm", "y ~ site", str(tmp_path / "d.csv"), "--show", "coef"]) == 0
    assert b"site\\xc9vian" in sys.stdout.buffer.getvalue()


ESCAPES = "\x1b[2J\x9b\x07\x08\x7f"


@pytest.mark.parametrize(
    "words",
    [
        *(["lm", "y ~ .", "d.csv", "--show", show] for show in ("summary", "print", "anova", "coef")),
        ["lm", "g ~ y", "d.csv"],
        ["lm", "y ~ absent", "d.csv"],
        ["lm", f"y ~ {ESCAPES}", "d.csv"],
        ["lm", "y ~ g", f"{ESCAPES}.csv"],
        ["lars", "y ~ .", "d.csv", "trace=TRUE"],
        ["prcomp", f"~ y + `x{ESCAPES}`", "d.csv"],
    ],
)
def test_control_characters_are_spelt_out(run, words):
    rows = [f"{at * at % 7},{at},{level}{ESCAPES}" for at, level in enumerate("aabbccAA")]
    Path("d.csv").write_text("\n".join([f"y,x{ESCAPES},g", *rows]), encoding="utf-8")
    _, printed, complaint = run(*words, "check_names=FALSE")
    assert not set(printed + complaint) & set("\x1b\x9b\x07\x08\x7f")
    assert "033[2J" in printed + complaint or "Unexpected" in complaint


def test_control_characters_in_usage_errors_and_crashes(run, capsys, monkeypatch):
    with pytest.raises(SystemExit):
        run("lm", "dist ~ speed", "cars", f"--{ESCAPES}")
    assert r"--\033[2J" in capsys.readouterr().err

    def crash(name):
        raise RuntimeError(ESCAPES)

    monkeypatch.setattr("rlike.data", crash)
    status, _, complaint = run("lm", "dist ~ speed", "cars")
    assert status == 1
    assert r"RuntimeError: \033[2J" in complaint
