"""The decorators and the array types of the numba kernels.

numba's cache does not notice an edit to a kernel called from another file, so kernels call only their own file's.
"""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
Record = Any  # one element of a structured array
Function = TypeVar("Function", bound=Callable[..., Any])

# Arithmetic may be reordered, but infinities keep their meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"}, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compiles on first use, and caches on disk if there is a folder that can be written and has room."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):
        compiled.enable_caching()
        compiled._cache.save_overload = _forgiving(compiled._cache.save_overload)
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """For one that only kernels call, which compiles sooner for that."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """And for such a one in an inner loop."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def _forgiving(save: Callable[..., None]) -> Callable[..., None]:
    def save_if_possible(*what: object) -> None:
        with contextlib.suppress(OSError):
            save(*what)

    return save_if_possible
