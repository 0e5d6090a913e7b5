"""numba's settings for every kernel, and a disk cache that many processes can share."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys

from lexiphylo.kernels.identity import code_identity

Function = TypeVar("Function", bound=Callable[..., Any])

#: Lets sums be reordered and fused, so that loops vectorise, but keeps infinities and NaN meaningful.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}


class _SharedCache(FunctionCache):
    """numba's cache, repaired.

    Its index is not safe against concurrent writers (numba issue 4807) or a save that is cut short, and it
    does not notice when a function or constant that was compiled in from another file has changed. A cache
    that cannot be used, as on a full disk, costs only time.
    """

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return (*super()._index_key(sig, codegen), code_identity(self._py_func.__module__))

    def _lock(self) -> FileLock:
        return FileLock(Path(self.cache_path) / "kernels.lock")

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would import its whole compiler here, for 0.7 s. Cached code needs only the runtime.
        rtsys.initialize(target_context)
        with suppress(OSError), self._lock():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError), self._lock():
            # numba names a file in the index before it writes it, so no older code may have that name.
            current = self._cache_file._load_index().values()
            for file in Path(self.cache_path).glob(f"{self._impl.filename_base}.*.nbc"):
                if file.name not in current:
                    file.unlink()
            super().save_overload(sig, data)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile with numba: cached on disk, and without the GIL so that workers keep their heartbeat."""

    def compile_lazily(function: Function) -> Function:
        dispatcher = numba.njit(**{"nogil": True, "error_model": "numpy", **options})(function)
        # numba raises this if it finds no folder to write to.
        with suppress(RuntimeError):
            dispatcher._cache = _SharedCache(function)
        return cast(Function, dispatcher)

    return compile_lazily if function is None else compile_lazily(function)


class _LinkedOnly(JITCodeLibrary):
    """Code for other kernels to link, with no machine code of its own.

    numba would otherwise optimise and assemble a function again for every level of callers above it.
    """

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        for shared, own in zip(self._shared_module.functions, self._final_module.functions, strict=True):
            if not own.is_declaration:
                shared.linkage = "linkonce_odr" if shared.linkage.name == "external" else shared.linkage
                own.linkage = "internal"
        unused = self._codegen._module_pass_manager(opt=0)
        unused[0].add_global_dead_code_eliminate_pass()
        unused[0].run(self._final_module, unused[1])


class _InnerCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


def inner_kernel(function: Function) -> Function:
    """A kernel that allocates nothing and that only kernels call. It is much quicker to compile."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(Function, numba.njit(pipeline_class=_InnerCompiler, **options)(function))
