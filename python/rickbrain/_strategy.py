"""The class that a trader's strategy derives from."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Generic, TypeVar, overload

from ._market import Exit, Fill, Market, Refusal

Value = TypeVar("Value")


class Param(Generic[Value]):
    """A default that `--param` can change, and the values that the lab may try."""

    def __init__(self, default: Value, choices: Iterable[Value] = ()) -> None:
        self.default, self.choices = default, list(choices)

    @overload
    def __get__(self, strategy: None, owner: type) -> Param[Value]: ...

    @overload
    def __get__(self, strategy: object, owner: type) -> Value: ...

    def __get__(self, strategy: object, owner: type) -> Value | Param[Value]:
        return self if strategy is None else self.default

    def accept(self, name: str, value: Any) -> Any:
        """A command line cannot tell 2 from 2.0, and "2" must not pass for either."""
        kind = type(self.default)
        is_number = isinstance(value, (int, float)) and not isinstance(value, bool)
        if kind is float and is_number:
            return float(value)
        if kind is int and is_number and value == int(value):
            return int(value)
        if kind is bool and str(value).lower() in ("true", "false"):
            return str(value).lower() == "true"
        if kind is str:
            return str(value)
        if kind in (int, float, bool):
            raise ValueError(f"parameter {name} is like {self.default!r}, and {value!r} is not")
        return value


class Strategy:
    """Set `timeframe` and `history`, and write `on_bar`."""

    #: M5, M15, M30, H1, H4 or D1. Of several, the first that the prices can make.
    timeframe: str | tuple[str, ...] = "H1"
    #: Closed bars at hand. `on_bar` starts once there are as many.
    history: int = 100
    #: Its bars are `market.second`.
    second_timeframe: str | None = None
    #: As `history`, if not given.
    second_history: int | None = None

    #: Every symbol, by name.
    markets: dict[str, Market]
    #: A small JSON object that is recorded, and comes back after a restart. Nothing else does.
    memory: dict[str, Any]

    def on_bar(self, market: Market) -> None:
        """A bar of this symbol has closed."""
        raise NotImplementedError(f"{type(self).__name__} needs an on_bar(self, market)")

    def on_bars(self, markets: list[Market]) -> None:
        """The bars of all these symbols have closed together. Write it to rank them."""
        for market in markets:
            self.on_bar(market)

    def on_refusal(self, market: Market, refusal: Refusal) -> None:
        """The bridge has refused an instruction, or dropped a waiting entry."""

    def on_fill(self, market: Market, fill: Fill) -> None:
        """An entry has filled."""

    def on_exit(self, market: Market, exit: Exit) -> None:
        """A position has closed, for whatever reason."""
