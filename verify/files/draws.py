"""A sampler's draws, from arrays or from the files that Stan, R and ArviZ write."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from verify.files.table import MAX_TABLE_BYTES, Table, read_table
from verify.files.text import read_text
from verify.language.errors import CaseError, suggestion

MAX_DRAWS = 50_000_000
_CHAIN_COLUMNS = (".chain", "chain", "chain__", "walker")
_BOOKKEEPING = re.compile(
    r"|\..*|.*__|chain|walker|iter(ation)?|draw|step|index|(?-i:X)|unnamed: 0", re.IGNORECASE
)
# Draws with fewer digits than this are taken as exact, and those with as many as a float need no allowance.
_ROUNDED_DIGITS = range(4, 15)
_SINGLE_PRECISION_DIGITS = 7
_DIGITS_SAMPLE = 500


@dataclass(frozen=True)
class Chains:
    """The chains of one parameter, one after another. `digits` is how many significant digits were stored."""

    values: NDArray[np.float64]
    lengths: tuple[int, ...]
    digits: int | None = None


def arrange_draws(draws: object, names: Sequence[str]) -> dict[str, Chains]:
    """A mapping from names to arrays, or one array with any several parameters on its last axis."""
    if not isinstance(draws, Mapping):
        array = np.asarray(draws)
        if len(names) > 1 and array.shape[-1:] != (len(names),):
            raise CaseError(
                f"the last axis of the draws must hold {', '.join(names)}, but the shape is {array.shape}"
            )
        draws = {name: array[..., i] for i, name in enumerate(names)} if len(names) > 1 else {names[0]: array}
    found = {name: _chains_of(np.asarray(draws[name])) for name in names if name in draws}
    if not found:
        raise CaseError(
            f"the draws are of {', '.join(map(str, draws))}, but the case's parameters are {', '.join(names)}"
        )
    if len({chains.lengths for chains in found.values()}) > 1:
        raise CaseError("the parameters have different numbers of draws")
    return found


def _chains_of(array: NDArray[np.generic], *, chains_first: bool = False) -> Chains:
    if array.dtype.kind not in "biuf":
        raise CaseError("the draws must be real numbers, in chains of one length")
    if not chains_first:
        array = np.atleast_2d(array.squeeze())
        # There are always more draws than chains, so Stan's order of axes and emcee's both work.
        array = array.T if array.shape[0] > array.shape[1] else array
    if array.ndim != 2:
        raise CaseError(
            f"one parameter's draws need one axis, or two with chains, but the shape is {array.shape}"
        )
    if not 0 < array.size <= MAX_DRAWS:
        raise CaseError(f"there are {array.size:,} draws; from 1 to {MAX_DRAWS:,} can be checked")
    digits = _SINGLE_PRECISION_DIGITS if array.dtype == np.float32 else None
    return Chains(array.astype(np.float64).ravel(), (array.shape[1],) * array.shape[0], digits)


def read_draws(paths: Sequence[Path], names: Sequence[str], columns: Mapping[str, str]) -> dict[str, Chains]:
    """Each file adds its chains. `columns` gives the column of any parameter that has another name there."""
    for name in columns.keys() - set(names):
        raise CaseError(f'the case has no parameter "{name}"{suggestion(name, names)}')
    wanted = {name: columns.get(name, name) for name in names}
    files = []
    for path in paths:
        try:
            files.append(_READERS.get(path.suffix.lower(), _from_table)(path, wanted))
        except CaseError as error:
            raise error if error.place else error.within(str(path)) from None
        if files[-1].keys() != files[0].keys():
            raise CaseError(f"it holds other parameters than {paths[0]} does", place=str(path))
    return {name: _joined([file[name] for file in files]) for name in files[0]}


def _joined(parts: Sequence[Chains]) -> Chains:
    digits = min((part.digits for part in parts if part.digits), default=None)
    return Chains(np.concatenate([p.values for p in parts]), sum((p.lengths for p in parts), ()), digits)


def _from_array_file(path: Path, wanted: Mapping[str, str]) -> dict[str, Chains]:
    try:
        array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        raise CaseError(f"this is not an array of numbers that NumPy saved ({error})") from None
    return arrange_draws(array, list(wanted))


def _from_netcdf(path: Path, wanted: Mapping[str, str]) -> dict[str, Chains]:
    import h5py

    try:
        with h5py.File(path, "r") as file:
            if "posterior" not in file:
                raise CaseError('there is no "posterior" group, as ArviZ writes')
            group, found = file["posterior"], {}
            for name, column in wanted.items():
                variable, *indices = re.findall(r"[^\[\],\s]+", column)
                if variable in group and all(index.isdigit() for index in indices):
                    if group[variable].shape[0] * group[variable].shape[1] > MAX_DRAWS:
                        raise CaseError(f"there are more than {MAX_DRAWS:,} draws")
                    if group[variable].ndim > 2 + len(indices):
                        raise CaseError(
                            f"{variable} has elements; pick one, from 0, with --column {name}={variable}[0]"
                        )
                    found[name] = _chains_of(
                        group[variable][(slice(None), slice(None), *map(int, indices))], chains_first=True
                    )
            if not found:
                raise _no_column(wanted, [name for name in group if name not in ("chain", "draw")])
            return found
    except (OSError, IndexError, TypeError) as error:
        raise CaseError(f"this could not be read as a netCDF-4 file ({error})") from None


def _no_column(wanted: Mapping[str, str], present: Sequence[str]) -> CaseError:
    name = next(iter(wanted))
    listed = ", ".join(present[:20]) or "its bookkeeping"
    return CaseError(
        f'there are no draws of "{wanted[name]}", only of {listed}; say which with --column {name}=NAME'
    )


def _element_key(column: str) -> str:
    """CmdStan writes z[2,1] as z.2.1."""
    return re.sub(r"[\[,]\s*", ".", column.strip().removesuffix("]")).casefold()


def _from_table(path: Path, wanted: Mapping[str, str]) -> dict[str, Chains]:
    table = read_table(path, wanted.values(), comment="#")
    by_key = {_element_key(column): column for column in table.header}
    headers = {
        n: c if c in table.header else by_key[_element_key(c)]
        for n, c in wanted.items()
        if _element_key(c) in by_key
    }
    variables = [column for column in table.header if not _BOOKKEEPING.fullmatch(column)]
    if not headers and len(wanted) == len(variables) == 1:
        headers = dict(zip(wanted, variables, strict=True))
    if not headers:
        raise _no_column(wanted, variables)
    if ".log_weight" in by_key and len(set(table.cells(by_key[".log_weight"]))) > 1:
        raise CaseError("these draws are weighted; resample them first, as posterior::resample_draws does")
    kept = np.asarray(table.lines) > _end_of_warm_up(table)
    if not kept.any():
        raise CaseError("there are no draws")
    chain_column = next((by_key[key] for key in _CHAIN_COLUMNS if key in by_key), None)
    labels = np.char.strip(table.cells(chain_column))[kept] if chain_column else np.zeros(kept.sum())
    _, first_rows, chain = np.unique(labels, return_index=True, return_inverse=True)
    chain = np.argsort(np.argsort(first_rows))[chain]
    order, lengths = np.argsort(chain, kind="stable"), tuple(np.bincount(chain).tolist())
    found = {}
    for name, column in headers.items():
        numbers = table.numbers(column)
        if len(numbers) < len(table.rows) or any(isinstance(number, str) for number in numbers):
            row = next((i for i, number in enumerate(numbers) if isinstance(number, str)), len(numbers))
            raise CaseError(
                "a draw must be a number", place=f'{path}, row {table.lines[row]}, column "{column}"'
            )
        digits = max(len(Decimal(number).as_tuple().digits) for number in numbers[:_DIGITS_SAMPLE])
        rounded = digits in _ROUNDED_DIGITS and any(
            isinstance(number, Decimal) for number in numbers[:_DIGITS_SAMPLE]
        )
        values = np.fromiter(map(float, numbers), np.float64, len(numbers))
        found[name] = Chains(values[kept][order], lengths, digits if rounded else None)
    return found


def _end_of_warm_up(table: Table) -> int:
    """CmdStan puts saved warm-up draws above a comment on its adaptation."""
    if "lp__" not in table.header or table.path.suffix.lower().startswith(".xls"):
        return 0
    before, found, _ = read_text(table.path, MAX_TABLE_BYTES).partition("# Adaptation terminated")
    return len(before.splitlines()) if found else 0


_READERS = {".npy": _from_array_file, ".nc": _from_netcdf, ".h5": _from_netcdf, ".netcdf": _from_netcdf}
