"""A case from a TOML file, from Python keywords or from the command line. SymPy is not imported here."""

from __future__ import annotations

import io
import numbers
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from itertools import islice
from pathlib import Path, PureWindowsPath

from verify.files.table import Table, read_table
from verify.files.text import read_text
from verify.language.errors import CaseError, suggestion
from verify.model.spec import CaseSpec, ColumnFile, DataValue, Scalar

MAX_CASE_BYTES = 20_000_000
# A datum is held as an exact fraction, whose size follows its power of ten.
MAX_DATUM_EXPONENT = 1000

_TEXTS = ("title", "source", "integral")
_LISTS = ("prior", "likelihood", "assume", "claims")
_KEYS = (*_TEXTS, *_LISTS, "data")
_TABLE_FILE = re.compile(r"(?P<file>.+\.(?:csv|tsv|txt|dat|xlsx|xlsm))(?::(?P<column>.+))?", re.IGNORECASE)
# Each pattern is tried on the faulty line followed by the parser's complaint; the first that matches wins.
_TOML_REPAIRS = (
    (r'file\s*=\s*"[^"]*\\', 'write a path with forward slashes, as in "data/goals.csv"'),
    (
        r'".*\\',
        r"a backslash is an escape inside double quotes, so put LaTeX in single quotes: '\frac{1}{2}'",
    ),
    ("\u00a0", "this line holds a non-breaking space"),
    ("[“”‘’]", 'use straight quotes (")'),
    (r"^\s*\w*[^\W_a-zA-Z0-9]\w*\s*=", 'a name with such a letter goes in quotes, as in "θ" = 5'),
    (r"^\s*\w+\s*(:|<-)", 'write "=" after the key'),
    (r"[\s\[,=-]\.\d.*\nInvalid value", "a decimal needs a digit before its point, as in 0.5"),
    (r"^\s*\w+\s*=\s*(c?\(.*,|[-\d.]+,.*,|[-\d.]+, )", "a list goes in square brackets, as in y = [2, 4, 3]"),
    (
        r"^\s*\w+\s*=\s*[^\s\"'\[{]",
        'text and formulas go in quotes, as in c = "1/3", and a decimal has a point',
    ),
    (r"\nUnclosed array", 'a comma or a closing "]" is missing before this, or a formula lacks its quotes'),
    (r"\nCannot overwrite", "this key is given twice; several statements go in one list"),
)


def load_spec(path: Path | str) -> CaseSpec:
    """The case in a TOML file. Its columns stay in their files until `with_columns`."""
    path = Path(path)
    try:
        return spec_from(parse_toml(read_text(path, MAX_CASE_BYTES)), path.parent)
    except CaseError as error:
        raise error.within(str(path)) from None


def parse_toml(text: str) -> dict[str, object]:
    """TOML with exact decimals, and any kind of line ending."""
    text = io.StringIO(text, newline=None).read()
    try:
        return tomllib.loads(text, parse_float=Decimal)
    except tomllib.TOMLDecodeError as error:
        raise _toml_error(str(error), text) from None
    except (ValueError, InvalidOperation, RecursionError):
        raise CaseError("a number is too long or a list too deep; write a long number in quotes") from None


def _toml_error(message: str, text: str) -> CaseError:
    where = re.search(r" \(at line (\d+), column (\d+)\)", message)
    if where is None:
        return CaseError(f"this is not valid TOML: {message}")
    line, cause = text.split("\n")[int(where[1]) - 1], message[: where.start()]
    repairs = (repair for pattern, repair in _TOML_REPAIRS if re.search(pattern, f"{line}\n{cause}"))
    cause = "; ".join([cause, *islice(repairs, 1)])
    return CaseError(f"this is not valid TOML: {cause}", line, int(where[2]) - 1, f"line {where[1]}")


def spec_from(fields: Mapping[str, object], folder: Path | None = None) -> CaseSpec:
    """A case from plain values. Data files are looked for in `folder`, and may not lie outside it.

    With no folder the caller wrote the paths, so any path is taken.
    """
    for key in fields:
        if key not in _KEYS:
            known = f"; data go below a line [data], and the other keys are {', '.join(_KEYS[:-1])}"
            hint = suggestion(str(key), _KEYS) or known
            raise CaseError(f'unknown key "{key}"{hint}')
    title, source, integral = (_text(key, fields.get(key)) for key in _TEXTS)
    prior, likelihood, assume, claims = (_texts(key, fields.get(key)) for key in _LISTS)
    data = fields.get("data")
    if isinstance(data, Iterable) and hasattr(data, "columns"):
        data = dict(data)  # A data frame is not a `Mapping`, but converts like one.
    if not isinstance(data, Mapping | None):
        raise CaseError("data must be a table of names and values, such as n = 10 under [data]")
    values = tuple((str(name), data_value(str(name), value, folder)) for name, value in (data or {}).items())
    return CaseSpec(title, source, prior, likelihood, integral, assume, claims, values)


def _text(key: str, value: object) -> str:
    if not isinstance(value, str | None):
        raise CaseError(f"{key} must be text in quotes")
    return value or ""


def _texts(key: str, value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list | tuple) else [] if value in (None, "") else [value]
    if not all(isinstance(item, str) for item in items):
        raise CaseError(f"{key} must be text in quotes, or a list of such texts")
    return tuple(map(str, items))


def data_value(name: str, value: object, folder: Path | None = None) -> DataValue:
    """A number, a formula, a list (any iterable, NumPy's included) or a column of a file."""
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        # A float32 is meant as its own shortest decimal, not as that of the double that holds it.
        is_narrow = value.dtype.kind == "f" and value.dtype.itemsize != 8 and hasattr(value, "astype")
        value = (value.astype(str).astype(float) if is_narrow else value).tolist()  # type: ignore[attr-defined]
    try:
        if name in _LISTS and _holds_statements(value):
            raise CaseError("this key belongs above the [data] line, or it is read as a datum")
        if isinstance(value, ColumnFile):
            return value
        if isinstance(value, Mapping):
            return _column_file(value, folder)
        if isinstance(value, Iterable) and not isinstance(value, str | bytes | set | frozenset):
            return tuple(map(_scalar, value))
        return _scalar(value)
    except CaseError as error:
        raise error.within(f"data {name}") from None


def _holds_statements(value: object) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, str) and re.search("[~=<>∝≈]", item) for item in items)


def _scalar(value: object) -> Scalar:
    if type(value) is int or isinstance(value, str):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if not isinstance(value, Decimal | numbers.Real):
        raise CaseError(
            f"a value is a number, a formula in quotes or a flat list, not {type(value).__name__}"
        )
    number = value if isinstance(value, Decimal) else Decimal(str(value))
    if not number.is_finite():
        raise CaseError(f"{value} is not a finite number; leave out missing values")
    if abs(number.adjusted()) > MAX_DATUM_EXPONENT:
        raise CaseError(f"{value} is out of range: a power of ten may be at most {MAX_DATUM_EXPONENT}")
    return number


def _column_file(fields: Mapping[str, object], folder: Path | None) -> ColumnFile:
    for key in fields:
        if key not in ("file", "column"):
            raise CaseError(f'unknown key "{key}"{suggestion(str(key), ["file", "column"])}')
    file, column = fields.get("file"), fields.get("column")
    if not isinstance(file, str | Path) or not isinstance(column, str | None) or "\0" in str(file):
        raise CaseError('write a column as { file = "goals.csv", column = "goals" }')
    return ColumnFile(Path(file) if folder is None else beside(folder, str(file)), column)


def beside(folder: Path, name: str) -> Path:
    """The file `name` in or below `folder`. A case may come from anyone, so it cannot name other files."""
    path = folder / PureWindowsPath(name).as_posix()
    if not path.resolve().is_relative_to(folder.resolve()):
        raise CaseError(f'"{name}" is outside the folder of the case; put the file beside it, or below')
    return path


def data_option(option: str) -> tuple[str, DataValue]:
    """`n=10`, `y=[1,2]`, `y=1,2,3`, `c=1/3` or `y=goals.csv:goals`."""
    name, sign, text = (part.strip() for part in option.partition("="))
    if not (name and sign and text):
        raise CaseError(f'"{option}" needs a name and a value, as in n=10, y=1,2,3 or y=goals.csv:goals')
    if re.search(r"[,;\s]\s*[^\W\d]\w*\s*=(?!=)[^()]*$", text):
        raise CaseError(
            f'"{option}" holds several names; give each its own flag, as in --data n=10 --data x=3'
        )
    if table := _TABLE_FILE.fullmatch(text):
        return name, ColumnFile(Path(table["file"]), table["column"])
    if re.fullmatch(r"-?0,\d\d+|-?[1-9]\d{0,2}(,000)+", text):
        raise CaseError(
            f'"{text}" could be one number or a list; write a list as [{text}], a decimal with a point'
        )
    listed = re.fullmatch(r"\[([^][()]*)\]|([^][()]*,[^][()]*)", text)
    if listed is None:
        return name, data_value(name, _number_or_formula(text))
    items = (listed[1] or listed[2] or "").rstrip(", ")
    return name, data_value(
        name, [_number_or_formula(item) for item in items.split("," if "," in items else None)]
    )


def _number_or_formula(text: str) -> Scalar:
    if not re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,9})?", text := text.strip()):
        return text
    return int(Decimal(text)) if text.lstrip("+-").isdigit() else Decimal(text)


def with_columns(spec: CaseSpec) -> CaseSpec:
    """The same case with its columns read, each file once.

    A column that is not named is the only one in its file, or else the one with the datum's own name.
    """
    files = {name: value for name, value in spec.data if isinstance(value, ColumnFile)}
    tables: dict[Path, Table] = {}
    columns: dict[str, DataValue] = {}
    for name, file in files.items():
        try:
            if file.path not in tables:
                wanted = [other.column or key for key, other in files.items() if other.path == file.path]
                tables[file.path] = read_table(file.path, wanted)
            table = tables[file.path]
            columns[name] = table.numbers(file.column or (name if table.header[1:] else table.header[0]))
        except CaseError as error:
            raise error.within(f"data {name}") from None
    return replace(spec, data=tuple((name, columns.get(name, value)) for name, value in spec.data))
