"""Explicit vectors for kernels, where the compiler would not find them.

These are LLVM's generic vectors, so they are correct on any processor and use whatever registers it has.
A vector takes the operators `+ - * / & | ^ ~ << >>` and comparisons, with another of its type or with a
number. A comparison gives a mask, which takes `& | ^ ~` and `select`. Arrays must be contiguous; an index
counts elements from the start whatever the shape, and is not checked.
"""

import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(name=f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def aligned_empty(size: int, dtype: Any) -> Any:
    """An array that starts on a cache line, so that no vector straddles two."""
    raw = np.empty(size * np.dtype(dtype).itemsize + 64, dtype=np.uint8)
    return raw[-raw.ctypes.data % 64 :][: len(raw) - 64].view(dtype)


def _kind(vector: Vector) -> int:
    """An index into the (float, signed, unsigned) forms of an instruction."""
    return 0 if isinstance(vector.dtype, types.Float) else 1 if getattr(vector.dtype, "signed", False) else 2


def _spread(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    """`value` as a `vector`: a number goes to every lane."""
    if isinstance(given, Vector):
        return value
    blank, int32 = ir.Constant(context.get_value_type(vector), ir.Undefined), ir.IntType(32)
    first = builder.insert_element(blank, context.cast(builder, value, given, vector.dtype), int32(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(int32, vector.lanes), None))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any, target: Any) -> Any:
    start = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(start, [index]), target.as_pointer())


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    """Call an LLVM intrinsic that is named for the type of its first argument."""
    vector = args[0].type
    signature = ir.FunctionType(result, [arg.type for arg in args])
    full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), args)


def _contiguous(array: Any) -> bool:
    return isinstance(array, types.Array) and array.layout == "C"


@intrinsic(prefer_literal=True)
def lanes_in(_: Any, array: Any, size: Any) -> Any:
    """How many of the array's elements fill a constant number of bytes, itself as a constant."""
    lanes = size.literal_value * 8 // array.dtype.bitwidth
    return types.literal(lanes)(array, size), lambda context, *_: context.get_constant(types.intp, lanes)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """A constant number of consecutive elements."""
    if not _contiguous(array) or not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = _address(context, builder, array, args[0], args[1], context.get_value_type(vector))
        return builder.load(address, align=1)

    return vector(array, types.intp, lanes), generate


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    if not _contiguous(array) or array.dtype != vector.dtype:
        return None

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], args[2].type), align=1)
        return context.get_dummy_value()

    return types.none(array, types.intp, vector), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching an element that will be needed soon. An index past the end does no harm."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        address = _address(context, builder, array, args[0], args[1], ir.IntType(8))
        given = [address, *map(ir.IntType(32), (0, 3, 1))]  # to read, into the nearest cache, as data
        signature = ir.FunctionType(ir.VoidType(), [value.type for value in given])
        builder.call(cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0"), given)
        return context.get_dummy_value()

    return types.none(array, types.intp), generate


@intrinsic(prefer_literal=True)
def splat(_: Any, value: Any, array: Any, lanes: Any) -> Any:
    """A number in every lane, with the array's element type."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = Vector(array.dtype, lanes.literal_value)
    signature = vector(array.dtype, array, lanes)
    return signature, lambda context, builder, _, args: _spread(
        context, builder, args[0], array.dtype, vector
    )


def _indexed(context: Any, builder: Any, signature: Any, args: Any, lanes: int) -> Iterator[tuple[Any, Any]]:
    """Each lane, with the address of `array[indices[index + lane]]`."""
    array, indices = signature.args[:2]
    # Loads are the bottleneck, so 16-bit indices are read two at a time. All of numba's targets are
    # little-endian.
    paired = indices.dtype == types.uint16 and lanes % 2 == 0
    unit = types.uint32 if paired else indices.dtype
    first = _address(context, builder, indices, args[1], args[2], context.get_value_type(unit))
    for lane in range(lanes):
        if not (paired and lane % 2):
            read = builder.load(builder.gep(first, [ir.IntType(32)(lane >> paired)]), align=1)
            read = at = context.cast(builder, read, unit, types.intp)
        if paired:
            at = builder.lshr(read, read.type(16)) if lane % 2 else builder.and_(read, read.type(0xFFFF))
        address = _address(context, builder, array, args[0], at, context.get_value_type(array.dtype))
        yield ir.IntType(32)(lane), address


@intrinsic(prefer_literal=True)
def gather(_: Any, array: Any, indices: Any, index: Any, lanes: Any) -> Any:
    """`array[indices[index : index + lanes]]`. Indices are quicker to read from memory than from a vector."""
    if not (_contiguous(array) and _contiguous(indices) and isinstance(lanes, types.IntegerLiteral)):
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = ir.Constant(context.get_value_type(vector), ir.Undefined)
        for lane, address in _indexed(context, builder, signature, args, vector.lanes):
            result = builder.insert_element(result, builder.load(address), lane)
        return result

    return vector(array, indices, types.intp, lanes), generate


@intrinsic
def scatter_add(_: Any, array: Any, indices: Any, index: Any, vector: Any) -> Any:
    """Add a float vector to the elements that `gather` would read. Indices may repeat."""
    if not (_contiguous(array) and _contiguous(indices) and array.dtype == vector.dtype):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        for lane, address in _indexed(context, builder, signature, args, vector.lanes):
            builder.store(
                builder.fadd(builder.load(address), builder.extract_element(args[3], lane)), address
            )
        return context.get_dummy_value()

    return types.none(array, indices, types.intp, vector), generate


@intrinsic
def split_exponent(_: Any, vector: Any) -> Any:
    """Positive normal floats as (m, e), with m in [1, 2) and the value m * 2**e."""
    width = vector.dtype.bitwidth
    fraction_bits, bias = {32: (23, 127), 64: (52, 1023)}[width]
    integers = ir.VectorType(ir.IntType(width), vector.lanes)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits, shift = builder.bitcast(args[0], integers), integers([fraction_bits] * vector.lanes)
        exponent = builder.sub(builder.lshr(bits, shift), integers([bias] * vector.lanes))
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(exponent, shift)), args[0].type)
        return context.make_tuple(
            builder, signature.return_type, [mantissa, builder.sitofp(exponent, args[0].type)]
        )

    return types.UniTuple(vector, 2)(vector), generate


@intrinsic
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """An integer vector or a mask as another type, such as `np.float32`."""
    result = Vector(dtype.dtype, vector.lanes)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        target, signed = context.get_value_type(result), _kind(vector) == 1
        if _kind(result) == 0:
            return (builder.sitofp if signed else builder.uitofp)(args[0], target)
        if target.element.width <= args[0].type.element.width:
            return builder.trunc(args[0], target)
        return (builder.sext if signed else builder.zext)(args[0], target)

    return result(vector, dtype), generate


@intrinsic
def select(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """Lane by lane, `chosen if mask else otherwise`; the last may be a number."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.select(args[0], args[1], _spread(context, builder, args[2], otherwise, chosen))

    return chosen(mask, chosen, otherwise), generate


@intrinsic
def count_bits(_: Any, vector: Any) -> Any:
    return vector(vector), lambda context, builder, _, args: _call(builder, "ctpop", args[0].type, args[0])


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of a power of two of lanes, in their own type, and in the same order on every processor."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        value, add, int32 = args[0], builder.add if _kind(vector) else builder.fadd, ir.IntType(32)
        while half := value.type.count // 2:
            picks = (ir.VectorType(int32, half)(list(range(at, at + half))) for at in (0, half))
            value = add(*[builder.shuffle_vector(value, value, pick) for pick in picks])
        return builder.extract_element(value, int32(0))

    return vector.dtype(vector), generate


Emitter = Callable[[Any, int, Any, Any], Any]


def _define(operation: Any, emit: Emitter, gives_mask: bool = False) -> None:
    """An operation of two vectors, or of a vector and a number. An overload is slower to compile."""

    def typer(left: Any, right: Any) -> Any:
        vector = left if isinstance(left, Vector) else right
        if isinstance(vector, Vector) and all(
            it == vector or isinstance(it, types.Number) for it in (left, right)
        ):
            return Vector(types.boolean, vector.lanes) if gives_mask else vector
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = next(given for given in signature.args if isinstance(given, Vector))
        pair = (_spread(context, builder, *both, vector) for both in zip(args, signature.args, strict=True))
        return emit(builder, _kind(vector), *pair)

    type_callable(operation)(lambda _: typer)
    for operands in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(operation, *operands)(generate)


def _compare(builder: Any, kind: int, sign: str, left: Any, right: Any) -> Any:
    return (builder.fcmp_ordered, builder.icmp_signed, builder.icmp_unsigned)[kind](sign, left, right)


def _define_choice(sign: str) -> Any:
    def name(left: Any, right: Any) -> Any:
        raise TypeError("only kernels have vectors")

    _define(name, lambda builder, kind, a, b: builder.select(_compare(builder, kind, sign, a, b), a, b))
    return name


minimum, maximum = _define_choice("<"), _define_choice(">")


def _define_arithmetic(name: str, *forms: str) -> None:
    def emit(builder: Any, kind: int, left: Any, right: Any) -> Any:
        # Only "contract": a product may fuse with a sum, but the order of sums stays as written.
        return getattr(builder, forms[kind])(left, right, flags=() if kind else ("contract",))

    for prefix in "", "i":
        _define(getattr(operator, f"__{prefix}{name}__"), emit)


def _define_comparison(operation: Any, sign: str) -> None:
    _define(operation, lambda builder, kind, a, b: _compare(builder, kind, sign, a, b), gives_mask=True)


_define_arithmetic("add", "fadd", "add", "add")
_define_arithmetic("sub", "fsub", "sub", "sub")
_define_arithmetic("mul", "fmul", "mul", "mul")
_define_arithmetic("truediv", "fdiv")
_define_arithmetic("and", "", "and_", "and_")
_define_arithmetic("or", "", "or_", "or_")
_define_arithmetic("xor", "", "xor", "xor")
_define_arithmetic("lshift", "", "shl", "shl")
_define_arithmetic("rshift", "", "ashr", "lshr")
_define_comparison(operator.lt, "<")
_define_comparison(operator.le, "<=")
_define_comparison(operator.eq, "==")
_define_comparison(operator.ge, ">=")
_define_comparison(operator.gt, ">")


type_callable(operator.invert)(lambda _: lambda vector: vector if isinstance(vector, Vector) else None)
lower_builtin(operator.invert, Vector)(lambda context, builder, _, args: builder.not_(args[0]))
