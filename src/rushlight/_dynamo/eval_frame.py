"""The class of compiled modules, which libraries test for before they save or wrap a model."""

from ..compiler._module import OptimizedModule as OptimizedModule
