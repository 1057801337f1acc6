"""Compiling helpers only as far as their callers need.

Numba optimises each function and turns it into machine code, together with all that it calls. A helper is inlined
and optimised again in every caller, so for helpers that work is thrown away. It was a quarter of the time to compile
the search. If Numba renames the method that is replaced here, it is simply no longer called.
"""

from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class HelperCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _InlinedLibrary(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


class _InlinedLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        if not hasattr(self, "_shared_module"):
            return
        defined = [function for function in self._final_module.functions if not function.is_declaration]
        for function in defined:
            if function.linkage == Linkage.external:
                function.linkage = Linkage.linkonce_odr  # several callers may bring it to one kernel
        self._shared_module = self._final_module.clone()  # what callers link to
        for function in defined:
            function.linkage = Linkage.available_externally  # gets no machine code
