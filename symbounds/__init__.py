"""Derive, evaluate and check information-theoretic bounds on generalization and privacy."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


class _MendsSympy:
    """`algebra` mends SymPy, and must do so before a user builds a sum, whichever is imported first.

    Importing it here would make `symbounds --help` wait for SymPy, and so would a library of import hooks.
    """

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name) if name == "sympy" else None
        if spec is not None:
            execute = spec.loader.exec_module

            def execute_and_mend(module: ModuleType) -> None:
                execute(module)
                import_module("symbounds.algebra")

            spec.loader.exec_module = execute_and_mend
        return spec


if "sympy" in sys.modules:
    import_module("symbounds.algebra")
else:
    sys.meta_path.insert(0, _MendsSympy())
