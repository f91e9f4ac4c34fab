"""Holds the symbols that have risen most for their volatility, behind a trailing stop.

It shows how a strategy is written, and has no proven edge.

    rickbrain backtest gold.csv us100.csv eurusd.csv --strategy ranking.py \\
        --symbol XAUUSD --symbol US100.cash --symbol EURUSD
"""

from rickbrain import Market, Param, Strategy


class Ranking(Strategy):
    timeframe = "D1"
    history = 130
    lookback = Param(60, [20, 60, 120])
    count = Param(2, [1, 2, 3])
    stop_atr = Param(4.0, [3.0, 4.0, 5.0])

    def strength(self, market: Market) -> float:
        close = market.bars.close
        return float(close[-1] - close[-1 - self.lookback]) / max(market.atr(20), market.tick_size)

    def on_bars(self, markets: list[Market]) -> None:
        # All symbols are ranked, also those that have a holiday today.
        ready = [market for market in self.markets.values() if market.ready]
        rising = [market for market in ready if self.strength(market) > 0]
        leaders = sorted(rising, key=self.strength, reverse=True)[: self.count]
        for market in markets:
            market.note(strength=round(self.strength(market), 2))
            stop = market.bars.close[-1] - self.stop_atr * market.atr(20)
            if market.position is None:
                if market in leaders and stop > 0:
                    market.buy(stop=stop, risk_pct=0.005)
            elif market not in leaders:
                market.close()
            elif stop > market.position.stop:
                market.move(stop=stop)
