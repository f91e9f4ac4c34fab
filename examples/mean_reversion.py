"""Waits with a limit order for a dip in an uptrend, and gets out at the mean or after some bars.

It shows how a strategy is written, and has no proven edge.

    rickbrain backtest us500.csv --symbol US500.cash --strategy mean_reversion.py
"""

from rickbrain import Market, Param, Strategy


class MeanReversion(Strategy):
    timeframe = "H4"
    history = 100
    period = Param(20, [10, 20, 40])
    dip_atr = Param(2.0, [1.5, 2.0, 2.5])
    patience_bars = Param(12, [6, 12, 24])
    # Needs `allow_short: true` in compliance.yaml.
    shorts = Param(False)

    def on_bar(self, market: Market) -> None:
        if market.position is not None:
            if market.position.bars_held >= self.patience_bars:
                market.close()
            return
        close, mean, atr = market.bars.close[-1], market.sma(self.period), market.atr(14)
        dip, is_rising = self.dip_atr * atr, mean > market.sma(self.history)
        # Each bar's entry replaces the one before.
        if is_rising and close > mean - dip:
            market.buy(limit=mean - dip, stop=mean - dip - 2 * atr, target=mean)
        elif self.shorts and not is_rising and close < mean + dip:
            market.sell(limit=mean + dip, stop=mean + dip + 2 * atr, target=mean)
        elif market.waiting is not None:
            market.cancel()
