"""A graph of array operations, run in place on blocks that fit the processor's cache."""

from __future__ import annotations

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
# Called as `kernel(*operands, out=array)`, where `out` may be one of the operands.
Kernel = Callable[..., Any]

# With smaller blocks, threads spend their time handing over Python's lock; larger ones fall out of the cache.
BLOCK = 1 << 18
_CACHE_LINE = 64


@dataclass(frozen=True, eq=False)
class Node:
    """A kernel applied to operands, or an input if it has none. `inputs` are those that it varies with."""

    kernel: Kernel | None
    operands: tuple[Node | float, ...]
    inputs: frozenset[int]


Operand = Node | float


class Graph:
    """Makes nodes, and makes each only once, so that a repeated sub-expression is computed once."""

    def __init__(self, arity: int) -> None:
        self.inputs = tuple(Node(None, (), frozenset([index])) for index in range(arity))
        self._made: dict[tuple[Kernel, tuple[Operand, ...]], Node] = {}

    def apply(self, kernel: Kernel, *operands: Operand) -> Operand:
        nodes = [operand for operand in operands if isinstance(operand, Node)]
        if not nodes:
            out = np.empty(())
            with np.errstate(all="ignore"):
                kernel(*operands, out=out)
            return float(out)
        if (kernel, operands) not in self._made:
            inputs = frozenset[int]().union(*(node.inputs for node in nodes))
            self._made[kernel, operands] = Node(kernel, operands, inputs)
        return self._made[kernel, operands]

    def sum(self, *terms: Operand) -> Operand:
        return self._commuting(np.add, 0.0, terms)

    def product(self, *factors: Operand) -> Operand:
        return self._commuting(np.multiply, 1.0, factors)

    def power(self, base: Operand, exponent: int) -> Operand:
        """By repeated squaring, which is several times faster than `pow`."""
        if exponent < 0:
            return self.power(self.apply(np.divide, 1.0, base), -exponent)
        if exponent < 2:
            return base if exponent else 1.0
        square = self.apply(np.square, self.power(base, exponent // 2))
        return self.product(square, base) if exponent % 2 else square

    def fold(self, kernel: Kernel, operands: Sequence[Operand]) -> Operand:
        return reduce(lambda left, right: self.apply(kernel, left, right), operands)

    def _commuting(self, kernel: Kernel, identity: float, operands: Sequence[Operand]) -> Operand:
        # Those that vary with the fewest inputs go first: under broadcasting they are the smallest.
        kept = sorted((operand for operand in operands if operand != identity), key=_breadth)
        return self.fold(kernel, kept or [identity])


def _breadth(operand: Operand) -> int:
    return len(operand.inputs) if isinstance(operand, Node) else 0


class Program:
    """Computes `outputs` from one array an input. Threads may share it: each has buffers of its own."""

    def __init__(self, graph: Graph, outputs: Sequence[Operand]) -> None:
        self._arity = len(graph.inputs)
        # A slot holds an input, a constant, or a buffer that varies with the given inputs.
        self._slots: list[float | frozenset[int]] = [node.inputs for node in graph.inputs]
        self._steps: list[tuple[Kernel, list[int], int]] = []
        self._outputs = self._schedule(graph, outputs)
        self._local = threading.local()

    def run(self, *inputs: Array) -> list[Any]:
        """The outputs for one block. They are constants, inputs, or buffers that the next run reuses."""
        slots = self._buffers(tuple(array.shape for array in inputs))
        slots[: self._arity] = inputs
        with np.errstate(all="ignore"):
            for kernel, operands, out in self._steps:
                kernel(*[slots[index] for index in operands], out=slots[out])
        return [slots[index] for index in self._outputs]

    def __call__(self, *inputs: ArrayLike) -> Array:
        """The first output, as a new array, for inputs of any size that broadcast together."""
        arrays = [np.asarray(array, dtype=np.float64) for array in inputs]
        result = np.empty(np.broadcast_shapes(*(array.shape for array in arrays)))
        arrays = [array.reshape((1,) * (result.ndim - array.ndim) + array.shape) for array in arrays]
        for out, *block in _blocks([result, *arrays]):
            out[...] = self.run(*block)[0]
        return result

    def _schedule(self, graph: Graph, outputs: Sequence[Operand]) -> list[int]:
        """Order the steps, writing each over a buffer whose value is no longer needed."""
        order = operands_first(outputs)
        last_use = {operand: node for node in order for operand in node.operands}
        slot: dict[Operand, int] = {node: index for index, node in enumerate(graph.inputs)}
        for constant in [*last_use, *outputs]:
            if not isinstance(constant, Node):
                slot[constant] = self._new_slot(constant)
        free: dict[frozenset[int], list[int]] = defaultdict(list)
        for node in order:
            for operand in dict.fromkeys(node.operands):
                is_buffer = isinstance(operand, Node) and operand.kernel and operand not in outputs
                if isinstance(operand, Node) and is_buffer and last_use[operand] is node:
                    free[operand.inputs].append(slot[operand])
            if node.kernel:
                slot[node] = free[node.inputs].pop() if free[node.inputs] else self._new_slot(node.inputs)
                self._steps.append((node.kernel, [slot[operand] for operand in node.operands], slot[node]))
        return [slot[output] for output in outputs]

    def _new_slot(self, content: float | frozenset[int]) -> int:
        self._slots.append(content)
        return len(self._slots) - 1

    def _buffers(self, shapes: tuple[tuple[int, ...], ...]) -> list[Any]:
        if getattr(self._local, "shapes", None) != shapes:
            shape_of = {
                inputs: np.broadcast_shapes(*(shapes[index] for index in inputs))
                for inputs in set(self._slots)
                if isinstance(inputs, frozenset)
            }
            slots = [aligned(shape_of[slot]) if isinstance(slot, frozenset) else slot for slot in self._slots]
            self._local.slots, self._local.shapes = slots, shapes
        buffers: list[Any] = self._local.slots
        return buffers


def aligned(shape: tuple[int, ...]) -> Array:
    """An empty array that starts on a cache line, where vector instructions run a third faster."""
    size = math.prod(shape)
    memory = np.empty(size + _CACHE_LINE // 8)
    start = -memory.__array_interface__["data"][0] % _CACHE_LINE // 8
    return memory[start : start + size].reshape(shape)


def operands_first(outputs: Sequence[Operand]) -> list[Node]:
    order: dict[Node, None] = {}
    stack = [(output, False) for output in outputs]
    while stack:
        node, ready = stack.pop()
        if not isinstance(node, Node) or node in order:
            continue
        if ready:
            order[node] = None
        else:
            stack += [(node, True), *((operand, False) for operand in reversed(node.operands))]
    return list(order)


def _blocks(arrays: list[Array], axis: int = 0) -> Iterator[list[Array]]:
    """Views of `arrays` that cut the first of them, with which the others broadcast, into blocks."""
    shape = arrays[0].shape
    if math.prod(shape) <= BLOCK:
        yield arrays
        return
    stride = max(1, BLOCK // math.prod(shape[axis + 1 :]))
    for start in range(0, shape[axis], stride):
        cut = (*[slice(None)] * axis, slice(start, start + stride))
        yield from _blocks([array[cut] if array.shape[axis] > 1 else array for array in arrays], axis + 1)
