"""The lab from Python. A class runs in this very process, one trial after another; a file runs on
all cores."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._market import plain
from ._notebook import Location, framed, moment, run
from ._strategy import Strategy

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Findings:
    #: What the command prints with `--json`.
    summary: dict[str, Any]
    #: A whole HTML page.
    report: str = field(repr=False)

    def __repr__(self) -> str:
        verdict = self.summary["verdict"]
        return "\n".join([verdict["words"], verdict["history"], *self.summary["warnings"]])

    def _repr_html_(self) -> str:
        return framed(self.report)


def walk_forward(
    strategy: type[Strategy] | Location,
    data: Mapping[str, pd.DataFrame | Location],
    *,
    vary: Mapping[str, Iterable[Any]] | None = None,
    **options: Any,
) -> Findings:
    """`lab walk-forward`, over `vary` or else the strategy's own choices.

    Other keywords are those of `backtest`, and the command's options, as in `train_days=730`.
    """
    axes = [
        f"--vary={key}={json.dumps(list(values), default=plain)[1:-1]}"
        for key, values in (vary or {}).items()
    ]
    return _conduct(["lab", "walk-forward", *axes], strategy, data, **options)


def challenge(
    strategy: type[Strategy] | Location,
    data: Mapping[str, pd.DataFrame | Location],
    *,
    risk: Iterable[float] = (),
    **options: Any,
) -> Findings:
    """`lab challenge`.

    Other keywords are those of `backtest`, and the command's options, as in `fee=540`.
    """
    risks = [f"--risk={one}" for one in risk]
    return _conduct(["lab", "challenge", *risks], strategy, data, **options)


def _conduct(
    command: list[str],
    strategy: type[Strategy] | Location,
    data: Mapping[str, pd.DataFrame | Location],
    *,
    params: Mapping[str, Any] | None = None,
    set: Mapping[str, Any] | None = None,
    start: str | date | None = None,
    end: str | date | None = None,
    **options: Any,
) -> Findings:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        named = {name.replace("_", "-"): value for name, value in options.items()}
        named |= {"from": moment(start), "to": moment(end), "report": folder / "report"}
        printed = run(command, strategy, data, folder, named, params, set)
        return Findings(json.loads(printed), named["report"].read_text(encoding="utf-8"))
