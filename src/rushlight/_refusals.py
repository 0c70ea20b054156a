"""Stand-ins for features that rushlight lacks: they import, and raise when they are used."""

from __future__ import annotations

from typing import Any, NoReturn


def refuse(namespace: dict[str, Any], feature: str, names: str, advice: str = "") -> None:
    """Define `names` in a module's `namespace`. A capitalised one is a class, with no instances."""
    module = namespace["__name__"]

    def stand_in(name: str) -> Any:
        def refusal(*args: Any, **kwargs: Any) -> NoReturn:
            path = f"torch{module.removeprefix(__package__).removesuffix('._absent')}.{name}"
            raise NotImplementedError(f"{path}: rushlight lacks {feature}. {advice}".rstrip())

        refusal.__name__ = refusal.__qualname__ = name
        refusal.__module__, refusal.__doc__ = module, f"Not supported: rushlight lacks {feature}."
        if not name.lstrip("_")[0].isupper():
            return refusal
        members = {"__init__": refusal, "__module__": module, "__doc__": refusal.__doc__}
        return _Refusing(name, (), members)

    namespace.update({name: stand_in(name) for name in names.split()})


class _Refusing(type):
    def __getattr__(cls, name: str) -> Any:
        # Such as `DTensor.from_local`. It must be an AttributeError, for `hasattr` and `inspect`.
        raise AttributeError(f"{cls.__name__} has no attribute {name!r}. {cls.__doc__}")
