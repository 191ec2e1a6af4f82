"""Short vectors that Numba keeps in the processor's vector registers.

Numba vectorises a plain sum by itself, but then pays in every row for a ragged end and for a sum
across the register, which is most of the work on short rows. With `Lanes` a kernel says what goes
in which register. They take `+ - * /`, and `==`, which gives 1 or 0. A plain number beside them
stands for itself in every lane.

Only LLVM's general instructions are used, so this runs on any processor. A `place` counts the items
of a C-contiguous array as if it were flat, and is not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function, unpack_tuple
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_INT32 = ir.IntType(32)


class Lanes(types.Type):
    """Numba's type for `count` numbers of one `dtype`."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {self.count})")


@register_model(Lanes)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        item = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(item, lanes.count))


def _numbers(numbers: Any) -> ir.Constant:
    return ir.Constant(ir.VectorType(_INT32, len(numbers)), list(numbers))


def _pick(builder: Any, first: Any, second: Any, places: Any) -> Any:
    """Some lanes of two vectors that lie end to end."""
    return builder.shuffle_vector(first, second, _numbers(places))


def _repeated(builder: Any, value: Any, count: int) -> Any:
    one = builder.insert_element(ir.VectorType(value.type, 1)(None), value, _INT32(0))
    return _pick(builder, one, one, [0] * count)


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, lanes: Lanes) -> Any:
    if given == lanes:
        return value
    return _repeated(builder, context.cast(builder, value, given, lanes.dtype), lanes.count)


def _address(context: Any, builder: Any, signature: Any, values: Any, of: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), of.as_pointer())


def _call(builder: Any, name: str, vector: Any, *values: Any) -> Any:
    """One of LLVM's own functions that returns a `vector` of floats."""
    bits = 32 if vector.element == ir.FloatType() else 64
    form = ir.FunctionType(vector, [value.type for value in values])
    name = name.format(f"v{vector.count}f{bits}")
    return builder.call(get_or_insert_function(builder.module, form, name), values)


@intrinsic(prefer_literal=True)
def zeros(_: Any, array: Any, count: Any) -> Any:
    """`count` lanes of the array's type, all 0. Every `count` here must be a constant."""
    lanes = Lanes(array.dtype, count.literal_value)
    return lanes(array, count), lambda context, *_: context.get_value_type(lanes)(None)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, place: Any, count: Any) -> Any:
    """The `count` numbers that start at a place."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature, values, vector), align=1)

    return Lanes(array.dtype, count.literal_value)(array, types.intp, count), build


@intrinsic(prefer_literal=True)
def load_some(_: Any, array: Any, place: Any, count: Any, used: Any) -> Any:
    """As `load` for floats, but only the first `used` are read and the other lanes are 0."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        ends = _repeated(builder, values[3], vector.count)
        wanted = builder.icmp_signed("<", _numbers(range(vector.count)), ends)
        address = _address(context, builder, signature, values, vector)
        name = "llvm.masked.load.{}.p0"
        return _call(builder, name, vector, address, _INT32(1), wanted, vector(None))

    return Lanes(array.dtype, count.literal_value)(array, types.intp, count, types.int32), build


@intrinsic
def store(_: Any, array: Any, place: Any, lanes: Any) -> Any:
    """Write all the lanes, from a place on."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, values[2].type), 1)

    return types.void(array, types.intp, lanes), build


@intrinsic
def prefetch(_: Any, array: Any, place: Any) -> Any:
    """Start to bring a place into the cache. It may lie outside the array."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, ir.IntType(8))
        form = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = get_or_insert_function(builder.module, form, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(2), _INT32(1)])

    return types.void(array, types.intp), build


def _as_halves(builder: Any, pairs: Any, pair: Any) -> list[Any]:
    """Lanes of int32, and one int32 in as many lanes, each read as twice as many int16."""
    halves = ir.VectorType(ir.IntType(16), 2 * pairs.type.count)
    return [builder.bitcast(v, halves) for v in (pairs, _repeated(builder, pair, pairs.type.count))]


@intrinsic
def add_pair_products(_: Any, sums: Any, pairs: Any, pair: Any) -> Any:
    """Read each int32 as two int16, and add to each lane the dot product of its pair with `pair`.

    x86 has an instruction for this, which multiplies twice as many values as one for floats.
    """

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = ir.VectorType(_INT32, 2 * sums.count)
        products = builder.mul(*(builder.sext(v, wide) for v in _as_halves(builder, *values[1:])))
        even, odd = (_pick(builder, products, products, range(n, wide.count, 2)) for n in (0, 1))
        return builder.add(values[0], builder.add(even, odd))

    return sums(sums, pairs, types.int32), build


@intrinsic
def pair_minima(_: Any, pairs: Any, pair: Any) -> Any:
    """Read each int32 as two int16, and lower each to its partner in `pair` if that is less."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        u, v = _as_halves(builder, *values)
        return builder.bitcast(builder.select(builder.icmp_signed("<", u, v), u, v), values[0].type)

    return pairs(pairs, types.int32), build


@intrinsic
def as_floats(_: Any, given: Any) -> Any:
    """Lanes of int32 or of floats, as float32."""
    lanes = Lanes(types.float32, given.count)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convert = builder.sitofp if given.dtype == types.int32 else builder.fptrunc
        return convert(values[0], context.get_value_type(lanes))

    return lanes(given), build


@intrinsic
def rounded(_: Any, floats: Any) -> Any:
    """Lanes of float32 as the nearest int16, which they must fit."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # A float of this size has no fraction, so its last bits are those of the whole number.
        large = builder.fadd(values[0], values[0].type(1.5 * 2**23), flags=["contract"])
        bits = builder.bitcast(large, ir.VectorType(_INT32, floats.count))
        return builder.trunc(bits, context.get_value_type(signature.return_type))

    return Lanes(types.int16, floats.count)(floats), build


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        while count := vector.type.count // 2:
            halves = range(count), range(count, 2 * count)
            vector = builder.fadd(*(_pick(builder, vector, vector, half) for half in halves))
        return builder.extract_element(vector, _INT32(0))

    return lanes.dtype(lanes), build


@intrinsic
def totals(_: Any, vectors: Any) -> Any:
    """The sum of each of eight vectors of eight lanes. All are added up in the same order."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        level = unpack_tuple(builder, values[0])
        for span in (1, 2, 4):
            # Half of the lanes stay where they are, and only the others need a shuffle.
            stay = [n + 8 if n & span else n for n in range(8)]
            move = [n - span + 8 if n & span else n + span for n in range(8)]
            level = [
                builder.fadd(_pick(builder, *couple, stay), _pick(builder, *couple, move))
                for couple in zip(level[::2], level[1::2], strict=True)
            ]
        return level[0]

    return vectors.dtype(vectors), build


@intrinsic
def not_above(_: Any, lanes: Any, limits: Any) -> Any:
    """A bit for each lane that is NaN or at most its limit."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        ends = _as_lanes(context, builder, values[1], limits, lanes)
        bits = builder.bitcast(
            builder.fcmp_unordered("<=", values[0], ends), ir.IntType(lanes.count)
        )
        return builder.zext(bits, ir.IntType(64))

    return types.int64(lanes, limits), build


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is 1."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(
        values[0], ir.IntType(1)(0)
    )


@intrinsic
def lane(_: Any, lanes: Any, place: Any) -> Any:
    """One of the numbers."""
    return lanes.dtype(lanes, types.intp), lambda _, builder, __, values: builder.extract_element(
        *values
    )


@intrinsic
def magnitude(_: Any, lanes: Any) -> Any:
    """The absolute value in each lane."""
    return lanes(lanes), lambda _, builder, __, values: _call(
        builder, "llvm.fabs.{}", values[0].type, *values
    )


def _define(operation: Callable[[Any, Any], Any], instruction: Callable[..., Any]) -> None:
    def result(left: Any, right: Any) -> Lanes | None:
        return next((one for one in (left, right) if isinstance(one, Lanes)), None)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        both = zip(values, signature.args, strict=True)
        operands = [_as_lanes(context, builder, *one, signature.return_type) for one in both]
        return instruction(builder, *operands, flags=["contract"])

    type_callable(operation)(lambda _: result)
    for operands in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(operation, *operands)(build)


def _one_if_equal(builder: Any, left: Any, right: Any, flags: Any) -> Any:
    return builder.uitofp(builder.fcmp_ordered("==", left, right), left.type)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(operator.eq, _one_if_equal)
