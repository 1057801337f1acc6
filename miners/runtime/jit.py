"""How code is compiled. Every compiled function uses one of the three decorators here.

With NUMBA_DISABLE_JIT=1 they all run as plain Python, which a debugger can step through.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba.extending import models, register_model

from miners.runtime import compile_cache
from miners.runtime.inlining import HelperCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

IS_COMPILED: bool = not numba.config.DISABLE_JIT

# Without Numba's runtime, compiled code cannot allocate. In exchange it counts no references, which costs two atomic
# operations each time that an array gets a new name, and took up to two thirds of a search.
_OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS = {"no_cpython_wrapper": True, "forceinline": True, "pipeline_class": HelperCompiler}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL and is cached on disk."""
    return _compiled(function, _OPTIONS)


def kernel_with_gil(function: Function) -> Function:
    """Compile a kernel that touches Python objects."""
    return _compiled(function, _OPTIONS | {"nogil": False})


def helper(function: Function) -> Function:
    """Compile a function into the kernels that call it. Called from Python, it runs as Python.

    It is inlined, so that passing a named tuple of arrays is free.
    """
    plain: Any = _as_python(function)
    if IS_COMPILED:
        plain.compiled = numba.njit(**_OPTIONS, **_HELPER_OPTIONS)(function)
        plain._numba_type_ = _HelperType(plain.compiled)  # what a kernel that names it gets
    return cast(Function, plain)


class _HelperType(numba.types.Dispatcher):  # type: ignore[misc]
    """Numba would compile a helper again for each constant that it is called with."""

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        return super().get_call_type(context, tuple(map(numba.types.unliteral, args)), kws)


register_model(_HelperType)(models.OpaqueModel)


def _compiled(function: Function, options: dict[str, Any]) -> Function:
    # Numba runs Python code to return an array or a named tuple, and crashes if Ctrl-C is raised inside that code.
    hints = get_type_hints(function)
    if not _is_plain(hints.get("return")):
        raise TypeError(
            f"the kernel {function.__name__} must return numbers alone: let it fill arrays that it is given"
        )
    if not IS_COMPILED:
        return _as_python(function)
    if np.random.Generator in hints.values():  # only the runtime lets go of one after the call
        options = options | {"_nrt": True}
    dispatcher = numba.njit(**options)(function)
    compile_cache.attach(dispatcher)
    return cast(Function, dispatcher)


def _as_python(function: Function) -> Function:
    """Words wrap around without a warning, as they do in compiled code."""
    return np.errstate(all="ignore")(function)


def _is_plain(returned: Any) -> bool:
    """Whether a return type is made of numbers alone."""
    if get_origin(returned) is tuple:
        return all(map(_is_plain, get_args(returned)))
    return returned in (type(None), bool, int, float)
