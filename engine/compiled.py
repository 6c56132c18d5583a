"""The decorator and the array types of the numba kernels.

numba's cache does not notice an edit to a kernel called from another file, so kernels call only their own file's.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
Record = Any  # one element of a structured array
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compiles on first use and caches on disk. Arithmetic may be reordered, but infinities keep their meaning."""
    relaxed = {"reassoc", "contract", "arcp", "nsz", "afn"}
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=relaxed)(function))
