"""A config for each layer, chosen by its name."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from ..nn import Linear, Module
from ._configs import AOBaseConfig

_PATTERN, _DEFAULT = "re:", "_default"


@dataclass
class FqnToConfig(AOBaseConfig):
    """Maps the names of layers, or of their weights, to configs, or to None to leave them alone.

    A name comes first, then the first pattern (`"re:..."`) that matches one whole, and then, for
    linear layers, `"_default"`. At each stage a weight's name comes before its layer's.
    """

    fqn_to_config: dict[str, AOBaseConfig | None] = field(default_factory=dict)
    #: The older name for the same.
    module_fqn_to_config: dict[str, AOBaseConfig | None] = field(default_factory=dict)
    version: int = 1

    def __post_init__(self) -> None:
        newer, older = self.fqn_to_config, self.module_fqn_to_config
        if newer and older and newer != older:
            raise ValueError("`fqn_to_config` and `module_fqn_to_config` differ: give only one")
        self.fqn_to_config = self.module_fqn_to_config = newer or older

    def _key(self, *names: str) -> str | None:
        exact = (name for name in names if name in self.fqn_to_config)
        matching = (
            key
            for name in names
            for key in self.fqn_to_config
            if key.startswith(_PATTERN) and re.fullmatch(key.removeprefix(_PATTERN), name)
        )
        return next(exact, next(matching, None))

    def _plan(self, model: Module) -> list[tuple[Any, dict[str, Module]]]:
        """Each config, with its layers."""
        plan: dict[int, tuple[Any, dict[str, Module]]] = {}
        for name, module in model.named_modules():
            prefix = f"{name}." if name else ""
            for own, parameter in module.named_parameters(recurse=False):
                key = self._key(prefix + own) if own != "weight" and parameter.ndim > 1 else None
                if key is not None and self.fqn_to_config[key] is not None:
                    raise NotImplementedError(
                        f"quantize_: {key!r} chooses {prefix + own!r}, but only a parameter "
                        "called `weight` can be quantized"
                    )
            key = self._key(f"{prefix}weight", name)
            # A pattern for a block also matches its norms, and the containers within it.
            if key and key.startswith(_PATTERN) and not _has_matrix(module):
                continue
            if key is None and isinstance(module, Linear):
                key = _DEFAULT
            if key is not None and (config := self.fqn_to_config.get(key)) is not None:
                plan.setdefault(id(config), (config, {}))[1][name] = module
        return list(plan.values())


ModuleFqnToConfig = FqnToConfig


def _has_matrix(module: Module) -> bool:
    weight = module._parameters.get("weight")
    return isinstance(module, Linear) or (weight is not None and weight.ndim > 1)


def fqn_matches_fqn_config(fqn: str, config: FqnToConfig) -> bool:
    """Whether a name or a pattern in `config` matches `fqn`. `"_default"` does not count."""
    return config._key(fqn) is not None
