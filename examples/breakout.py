"""Buys a close above the recent highs, and aims for twice its risk.

It shows how a strategy is written, and has no proven edge.

    rickbrain backtest gold.csv --symbol XAUUSD --strategy breakout.py --param lookback=30
"""

from rickbrain import Market, Param, Strategy


class Breakout(Strategy):
    # D1 only where a backtest has nothing finer.
    timeframe = ("H4", "D1")
    history = 100
    lookback = Param(20, range(10, 61, 10))
    stop_atr = Param(2.0, [1.5, 2.0, 3.0])
    # Needs `allow_short: true` in compliance.yaml.
    shorts = Param(False)

    def on_bar(self, market: Market) -> None:
        if market.position is not None:
            return
        bars, before = market.bars, slice(-self.lookback - 1, -1)
        close, risk = bars.close[-1], self.stop_atr * market.atr(14)
        if close > bars.high[before].max():
            market.note(broke=bars.high[before].max())
            market.buy(stop=close - risk, target=close + 2 * risk)
        elif self.shorts and close < bars.low[before].min():
            market.note(broke=bars.low[before].min())
            market.sell(stop=close + risk, target=close - 2 * risk)
