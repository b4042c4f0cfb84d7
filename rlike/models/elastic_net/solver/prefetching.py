"""LLVM's prefetch hint, for kernels. It changes no result, and any index is safe."""

from collections.abc import Callable
from typing import Any, SupportsIndex, cast

from llvmlite import ir
from numba import void
from numba.extending import intrinsic
from numpy.typing import NDArray

# LLVM's codes for a read, of data, that is to stay in every cache.
_HINTS = (0, 3, 1)


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), ir.IntType(8).as_pointer())
        operands = [address, *map(ir.IntType(32), _HINTS)]
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), operands)
        return context.get_dummy_value()

    return void(array, index), generate


prefetch = cast(Callable[[NDArray[Any], SupportsIndex], None], cast(Any, intrinsic)(_prefetch))
