"""The `rlike` command: fits one model to a file and prints its report."""

import argparse
import inspect
import io
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any, NoReturn, TextIO

import pandas as pd

import rlike
from rlike.errors import InputError, RlikeError, listing, suggestion
from rlike.files.cells import make_names
from rlike.files.opening import file_bytes
from rlike.reports.base import Report, for_console
from rlike.rtext.strings import show_controls

EXAMPLES = """examples:
  rlike lm "lpsa ~ . - train" prostate
  rlike lm "y ~ ." export.csv sep=";" dec=, subset="age > 60" --show anova
  rlike lm "wage ~ as_factor(region)" survey.dta
  rlike glm "am ~ wt" mtcars family=binomial"""
CONSTANTS = {"TRUE": True, "True": True, "FALSE": False, "False": False, "NULL": None, "None": None}
# These hold R code or cell text, in which a number is still text.
TEXT_ARGUMENTS = ("subset", "weights", "offset", "na_strings", "na", "range", "col_select")
READERS = {
    ".dta": "read_dta",
    **dict.fromkeys((".sav", ".zsav"), "read_sav"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "read_excel"),
    **dict.fromkeys((".tsv", ".tab"), "read_delim"),
}


class _Escaping(io.TextIOBase):
    """A stream that spells out control characters, since a terminal would obey those in a file's text."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        # R lays out its reports with tabs and line breaks.
        shown = re.sub(r"[^\t\n]+", lambda match: show_controls(match[0]), text)
        with redirect_stdout(self._stream):
            self._stream.write(for_console(shown))
        return len(text)

    def flush(self) -> None:
        if not self._stream.closed:
            self._stream.flush()


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"rlike: {show_controls(message)}. See rlike --help.\n")


def fitters() -> dict[str, Callable[..., Any]]:
    """Every public function that fits a formula. Unlike `registry.fitters`, it need not return a `Fit`."""
    public = {name: getattr(rlike, name) for name in sorted(dir(rlike))}
    return {
        name: value
        for name, value in public.items()
        if inspect.isfunction(value)
        and value.__module__.startswith("rlike.models.")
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
        "data",
        help="a CSV, Excel, Stata, SPSS, Parquet, RDS or RData file, - for standard input, or a bundled name",
    )
    parser.add_argument(
        "options", nargs="*", default=[], metavar="name=value", help="for the fitter or the reader"
    )
    parser.add_argument("--show", choices=["summary", "print", "anova", "coef"], help="default: the summary")
    parser.add_argument("--digits", type=int, help="significant digits")
    parser.add_argument("--seed", type=int, help="as R's set.seed, for cross-validation")
    return parser


def _value(text: str, is_text: bool) -> object:
    """A number, a constant, a list in brackets, named values in braces, or else the text itself."""
    if text.startswith("{") and text.endswith("}"):
        pairs = (item.partition(":") for item in text[1:-1].split(","))
        return {name.strip(" '\""): _value(value.strip(" '\""), is_text) for name, _, value in pairs}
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
        if not equals or name in ("data", "env", "file", "path", "text"):
            raise InputError(f"'{word}' is not an option. Write name=value, and put the formula in quotes.")
        # A sheet called 2024 is not the 2024th.
        options[name] = _value(text, name in TEXT_ARGUMENTS or bool(re.fullmatch(r"sheet=\d{4,}", word)))
    return options


def _reader(source: str) -> Callable[..., object]:
    """The reader that a file's name calls for, among those that take options."""
    plain = re.sub(r"\.(gz|bz2|xz|zip)$", "", source.lower())
    reader: Callable[..., object] = getattr(rlike, READERS.get(Path(plain).suffix, "read_csv"))
    return reader


def _read(source: str, options: Mapping[str, Any]) -> object:
    path, suffix = Path(source), Path(source).suffix.lower()
    is_bundled = not path.is_file() and source.isidentifier()
    if not is_bundled and suffix not in (".parquet", ".pq", ".rds", ".rda", ".rdata"):
        return _reader(source)(sys.stdin.buffer if source == "-" else source, **options)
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
    for_reader = set(inspect.signature(_reader(arguments.data)).parameters) - set(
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
    if isinstance(report, Report):
        return report.format(digits=arguments.digits)
    if not isinstance(report, pd.Series | pd.DataFrame):
        return str(report)
    # Escaped before the layout, so that the columns line up.
    if isinstance(report, pd.Series):
        return str(report.rename(_shown).to_string())
    return report.rename(index=_shown, columns=_shown).to_string()


def _shown(label: Hashable) -> Hashable:
    return show_controls(label) if isinstance(label, str) else label


def _complain(message: object) -> None:
    # On one line, a syntax error's caret would point at nothing.
    lines = (line.strip(" ") for line in str(message).split("\n") if line.strip(" ^"))
    print("rlike:", *map(show_controls, lines), file=sys.stderr)


def _run(words: Sequence[str] | None) -> int:
    arguments = _parser().parse_intermixed_args(words)
    try:
        print(_report(arguments))
    except (RlikeError, ValueError, TypeError, ImportError, OSError) as error:
        _complain(error)
        return 1
    except Exception:  # Python would print it past the escaping streams
        traceback.print_exc()
        return 1
    return 0


def main(words: Sequence[str] | None = None) -> int:
    usual = warnings.showwarning
    warnings.showwarning = lambda message, *_, **__: _complain(f"warning: {message}")
    try:
        with redirect_stdout(_Escaping(sys.stdout)), redirect_stderr(_Escaping(sys.stderr)):
            return _run(words)
    finally:
        warnings.showwarning = usual
