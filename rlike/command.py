"""The `rlike` command: fits one model to a file and prints its report."""

import argparse
import inspect
import io
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any, NoReturn

import pandas as pd

import rlike
from rlike.design.files.cells import make_names
from rlike.design.files.opening import file_bytes
from rlike.errors import InputError, RlikeError, listing, suggestion
from rlike.reports.base import Printable, for_console

EXAMPLES = """examples:
  rlike lm "lpsa ~ . - train" prostate
  rlike lm "y ~ ." export.csv sep=";" dec=, subset="age > 60" --show anova
  rlike glm "am ~ wt" mtcars family=binomial"""
CONSTANTS = {"TRUE": True, "True": True, "FALSE": False, "False": False, "NULL": None, "None": None}
# These hold R code or cell text, in which a number is still text.
TEXT_ARGUMENTS = ("subset", "weights", "offset", "na_strings")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"rlike: {message}. See rlike --help.\n")


def fitters() -> dict[str, Callable[..., Any]]:
    """Every public function of the two modelling layers that takes `data` and `env`."""
    public = {name: getattr(rlike, name) for name in sorted(dir(rlike))}
    return {
        name: value
        for name, value in public.items()
        if inspect.isfunction(value)
        and value.__module__.startswith(("rlike.models.", "rlike.selection."))
        and {"data", "env"} <= set(inspect.signature(value).parameters)
    }


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        "rlike",
        description="Fits a model to a file and prints R's report.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("fitter", help=", ".join(fitters()))
    parser.add_argument("formula", help="an R formula, which sees only the data's columns")
    parser.add_argument(
        "data", help="a CSV, Parquet, RDS or RData file, - for standard input, or a bundled name"
    )
    parser.add_argument(
        "options", nargs="*", default=[], metavar="name=value", help="for the fitter or read_csv"
    )
    parser.add_argument("--show", choices=["summary", "print", "anova", "coef"], help="default: the summary")
    parser.add_argument("--digits", type=int, help="significant digits")
    parser.add_argument("--seed", type=int, help="as R's set.seed, for cross-validation")
    return parser


def _value(text: str, is_text: bool) -> object:
    """A number, a constant, a list in brackets, or else the text itself."""
    if text.startswith("[") and text.endswith("]"):
        return [_value(item.strip().strip("'\""), is_text) for item in text[1:-1].split(",")]
    if is_text:
        return text
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return CONSTANTS.get(text, text.replace(r"\t", "\t"))


def _options(words: Sequence[str]) -> dict[str, Any]:
    options = {}
    for word in words:
        name, equals, text = word.partition("=")
        name = "lambda_" if name == "lambda" else name.replace(".", "_")
        if not equals or name in ("data", "env", "file", "text"):
            raise InputError(f"'{word}' is not an option. Write name=value, and put the formula in quotes.")
        options[name] = _value(text, name in TEXT_ARGUMENTS)
    return options


def _read(source: str, options: Mapping[str, Any]) -> object:
    path, suffix = Path(source), Path(source).suffix.lower()
    is_bundled = not path.is_file() and source.isidentifier()
    if not is_bundled and suffix not in (".parquet", ".pq", ".rds", ".rda", ".rdata"):
        reader = rlike.read_delim if suffix in (".tsv", ".tab") else rlike.read_csv
        return reader(sys.stdin.buffer if source == "-" else source, **options)
    if options:
        raise InputError(f"Only text files take {listing(list(options))}.")
    if is_bundled:
        return rlike.data(source)
    if suffix == ".rds":
        return rlike.readRDS(source)
    if suffix in (".parquet", ".pq"):
        return pd.read_parquet(io.BytesIO(file_bytes(source)))
    frames = {name: value for name, value in rlike.load(source).items() if isinstance(value, pd.DataFrame)}
    if len(frames) != 1:
        raise InputError(f"'{source}' holds {len(frames)} data frames, not one. Save one with saveRDS.")
    return frames.popitem()[1]


def _call_holding(variables: dict[str, object], function: Callable[[], Any]) -> Any:
    """Calls from a frame with these variables, since `Call:` names the data after the one that holds it."""
    return FunctionType((lambda function: function()).__code__, variables)(function)


def _report(arguments: argparse.Namespace) -> str:
    known = fitters()
    name = arguments.fitter.replace(".", "_")
    if name not in known:
        raise InputError(f"There is no fitter '{name}'.{suggestion(name, known)} See rlike --help.")
    options = _options(arguments.options)
    for_reader = set(inspect.signature(rlike.read_csv).parameters) - set(
        inspect.signature(known[name]).parameters
    )
    frame = _read(arguments.data, {key: options.pop(key) for key in for_reader & set(options)})
    if arguments.seed is not None:
        rlike.set_seed(arguments.seed)
    label = "stdin" if arguments.data == "-" else make_names([Path(arguments.data).stem])[0]
    fit = _call_holding(
        {label: frame}, partial(known[name], arguments.formula, data=frame, env={}, **options)
    )
    show = arguments.show or ("summary" if hasattr(fit, "summary") else "print")
    report = fit if show == "print" else getattr(rlike, show)(fit)
    if isinstance(report, Printable):
        return report.format(digits=arguments.digits)
    return str(report.to_string() if isinstance(report, pd.Series | pd.DataFrame) else report)


def _complain(message: object) -> None:
    # On one line, a syntax error's caret would point at nothing.
    print(
        "rlike:", *(line.strip() for line in str(message).splitlines() if line.strip(" ^")), file=sys.stderr
    )


def main(words: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_intermixed_args(words)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: _complain(f"warning: {message}")
        try:
            print(for_console(str(_report(arguments))))
        except (RlikeError, ValueError, TypeError, ImportError, OSError) as error:
            _complain(error)
            return 1
    return 0
