"""Write a strategy, and test it under a prop firm's rules. `docs/python.md` is the manual."""

import importlib
from typing import TYPE_CHECKING

from ._bars import Bars
from ._market import Exit, Fill, Market, Position, Refusal, Waiting
from ._strategy import Param, Strategy

if TYPE_CHECKING:
    from ._binary import Error
    from ._host import Answer, Host
    from ._lab import Findings, challenge, walk_forward
    from ._log import Log
    from ._notebook import Result, backtest
else:

    def __getattr__(name: str) -> object:
        """What only a notebook needs is imported once it is wanted, and not at each start."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        homes = (f"{__name__}.{home}" for home in ("_binary", "_host", "_log", "_notebook", "_lab"))
        modules = map(importlib.import_module, homes)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "Answer",
    "Bars",
    "Error",
    "Exit",
    "Fill",
    "Findings",
    "Host",
    "Log",
    "Market",
    "Param",
    "Position",
    "Refusal",
    "Result",
    "Strategy",
    "Waiting",
    "backtest",
    "challenge",
    "walk_forward",
]
