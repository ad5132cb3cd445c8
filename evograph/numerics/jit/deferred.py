"""A Numba pipeline for functions that only kernels call, which leaves optimising to the kernel.

By default Numba optimises each function together with everything it calls and makes machine code
of it, only to do both again in every caller. That would nearly double the time of a first run.

The hooks are private. If one is gone, importing this module fails, and `compiled` does without it.
"""

from typing import Any

from llvmlite import binding
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

__all__ = ["DEFERRED"]

_HOOKS = JITCodeLibrary._optimize_final_module, JITCodeLibrary._finalize_final_module


class _DeferredLibrary(JITCodeLibrary):  # type: ignore[misc]
    """Code that is only ever linked into other code."""

    _final_module: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        # Numba goes on to fill in the function's environment, so that variable must exist.
        code = self._final_module
        names = [each.name for each in code.global_variables if "NumbaEnv" in each.name]
        variables = "\n".join(f'@"{name}" = common global i64 0' for name in names)
        self._final_module = binding.parse_assembly(variables)
        super()._finalize_final_module()
        self._final_module = code


class _DeferringCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        """Compile a function as far as LLVM's intermediate form."""
        self.state.library = _DeferredLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


DEFERRED: dict[str, Any] = {"pipeline_class": _DeferringCompiler}
"""The options that have a function compiled so."""
