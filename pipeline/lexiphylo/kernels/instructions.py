"""What the engine needs of the processor beyond plain vectors: their logarithm, and waiting for threads."""

import sys
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


@intrinsic
def logarithm(_: Any, lanes: Any) -> Any:
    """The natural logarithm of LANES positive float32 values."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def times_plus(left: Any, right: Any, addend: Any) -> Any:
            return builder.fadd(builder.fmul(left, right, flags=["contract"]), addend, flags=["contract"])

        # Split into 2**power * m with m within a factor sqrt(2) of 1; then log m = 2 atanh((m-1) / (m+1)).
        bits, root_of_half, shift = builder.bitcast(values[0], _INTEGERS), 0x3F3504F3, _INTEGERS([23] * LANES)
        power = builder.ashr(builder.sub(bits, _INTEGERS([root_of_half] * LANES)), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(power, shift)), _FLOATS)
        one = _FLOATS([1.0] * LANES)
        ratio = builder.fdiv(builder.fsub(mantissa, one), builder.fadd(mantissa, one))
        square, series = builder.fmul(ratio, ratio), _FLOATS([2 / 7] * LANES)
        for coefficient in 2 / 5, 2 / 3, 2.0:
            series = times_plus(series, square, _FLOATS([coefficient] * LANES))
        whole = builder.fmul(builder.sitofp(power, _FLOATS), _FLOATS([0.6931471805599453] * LANES))
        return times_plus(series, ratio, whole)

    return lanes(lanes), build


@intrinsic
def publish(_: Any, counter: Any, number: Any) -> Any:
    """Set counter[0] so that a thread which observes it also sees all that this one wrote before."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store_atomic(
            values[1], context.make_array(counter)(context, builder, values[0]).data, "release", 8
        )

    return types.void(counter, types.int64), build


@intrinsic
def observe(_: Any, counter: Any) -> Any:
    """Read counter[0], which another thread publishes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(
            context.make_array(counter)(context, builder, values[0]).data, "acquire", 8
        )

    return types.int64(counter), build


@intrinsic
def give_way(_: Any) -> Any:
    """Let another thread have this core."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(ir.IntType(32), []), name)
        return builder.call(function, [])

    return types.int32(), build
