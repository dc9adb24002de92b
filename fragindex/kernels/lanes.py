"""32 numbers side by side as one numba value. The IR is portable: LLVM lowers it to AVX-512, AVX2 or NEON."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike, NDArray

from fragindex.kernels.jit import inlined

LANES = 32
INDEX = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


def features(context: Any) -> set[str]:
    """What the processor that numba is compiling for can do, in LLVM's words."""
    return {flag[1:] for flag in context.codegen().magic_tuple()[2].split(",") if flag.startswith("+")}


def call(builder: ir.IRBuilder, name: str, result: ir.Type, *args: ir.Value) -> ir.Value:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


def pick(builder: ir.IRBuilder, first: ir.Value, second: ir.Value, places: list[int]) -> ir.Value:
    return builder.shuffle_vector(first, second, ir.VectorType(INDEX, len(places))(places))


def spread(builder: ir.IRBuilder, value: ir.Value, count: int) -> ir.Value:
    single = builder.insert_element(ir.VectorType(value.type, 1)(None), value, INDEX(0))
    return pick(builder, single, single, [0] * count)


def address(context: Any, builder: ir.IRBuilder, kind: types.Array, array: ir.Value, at: ir.Value) -> ir.Value:
    """Of element `at` of a C-contiguous array, counted as if it were flat."""
    return builder.gep(context.make_array(kind)(context, builder, array).data, [at])


def read(builder: ir.IRBuilder, pointer: ir.Value, kind: ir.Type) -> ir.Value:
    return builder.load(builder.bitcast(pointer, kind.as_pointer()), align=1, typ=kind)


def write(builder: ir.IRBuilder, pointer: ir.Value, value: ir.Value) -> None:
    builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), align=1)


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return read(builder, address(context, builder, array, *args), context.get_value_type(signature.return_type))

    return Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        write(builder, address(context, builder, array, *args[:2]), args[2])

    return types.void(array, types.intp, Lanes(array.dtype)), emit


@intrinsic
def splat(_: Any, like: Any, value: Any) -> Any:
    """`value` in every lane, with the element type of the array `like`."""
    return Lanes(like.dtype)(like, like.dtype), lambda context, builder, _, args: spread(builder, args[1], LANES)


@intrinsic
def convert(_: Any, like: Any, value: Any) -> Any:
    """To the element type of the array `like`. Floats are cut to integers, and integers only widen."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        to_float, from_float = (isinstance(side.dtype, types.Float) for side in (like, value))
        change = builder.sitofp if to_float else builder.fptosi if from_float else builder.sext
        return args[1] if value.dtype == like.dtype else change(args[1], context.get_value_type(signature.return_type))

    return Lanes(like.dtype)(like, value), emit


def _binary(operation: Callable[..., ir.Value]) -> Any:
    def typed(_: Any, x: Any, y: Any) -> Any:
        return x(x, x), lambda context, builder, _, args: operation(builder, *args)

    return intrinsic(typed)


def _named(name: str) -> Any:
    return _binary(lambda builder, x, y: call(builder, f"llvm.{name}.v{LANES}{x.type.element}", x.type, x, y))


def _greater(builder: ir.IRBuilder, x: ir.Value, y: ir.Value) -> ir.Value:
    compare = builder.icmp_signed if isinstance(x.type.element, ir.IntType) else builder.fcmp_ordered
    return builder.select(compare(">", x, y), x, y)


plus = _named("sadd.sat")  # stops at the type's limits
less = _named("usub.sat")  # stops at zero; for lanes that are not negative
greater = _binary(_greater)
wrapping_plus = _binary(ir.IRBuilder.add)
halved = _binary(ir.IRBuilder.ashr)  # so many times, rounding down
float_plus = _binary(ir.IRBuilder.fadd)
float_times = _binary(ir.IRBuilder.fmul)
float_over = _binary(ir.IRBuilder.fdiv)


@intrinsic(prefer_literal=True)
def shifted(_: Any, x: Any, by: Any) -> Any:
    """Each lane moved `by` places up, with zeros coming in."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return pick(builder, args[0].type(None), args[0], [LANES + lane - by.literal_value for lane in range(LANES)])

    return x(x, by), emit


@intrinsic
def last(_: Any, x: Any) -> Any:
    """The last lane, in every lane."""
    return x(x), lambda context, builder, _, args: pick(builder, args[0], args[0], [LANES - 1] * LANES)


@intrinsic
def rising(_: Any, like: Any, step: Any) -> Any:
    """Each lane's number times `step`, with the element type of the array `like`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        steps = spread(builder, args[1], LANES)
        return builder.mul(steps, steps.type(list(range(LANES))))

    return Lanes(like.dtype)(like, like.dtype), emit


@intrinsic
def greatest(_: Any, x: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = args[0]
        if isinstance(element := lanes.type.element, ir.IntType):
            return call(builder, f"llvm.vector.reduce.smax.v{LANES}{element}", element, lanes)
        while half := lanes.type.count // 2:
            lanes = _greater(builder, *(pick(builder, lanes, lanes, list(range(n, n + half))) for n in (0, half)))
        return builder.extract_element(lanes, INDEX(0))

    return x.dtype(x), emit


@inlined
def aligned(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """An empty array that starts a cache line; a vector that straddles two takes twice as long to load."""
    block = np.empty(size + 64, dtype)
    first = (64 - np.int64(block.ctypes.data) % 64) // block.itemsize
    return block[first : first + size]
