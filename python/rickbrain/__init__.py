"""Write a strategy, and test it under a prop firm's rules. `docs/python.md` is the manual."""

from ._bars import Bars
from ._binary import Error
from ._lab import Findings, challenge, walk_forward
from ._log import Log
from ._market import Exit, Fill, Market, Position, Refusal, Waiting
from ._notebook import Result, backtest
from ._strategy import Param, Strategy

__all__ = [
    "Bars",
    "Error",
    "Exit",
    "Fill",
    "Findings",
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
