"""Long while the average of 20 hours is above that of 100, behind a stop 10% down."""

from rickbrain import Market, Strategy


class Cross(Strategy):
    timeframe = "H1"
    history = 500

    def on_bar(self, market: Market) -> None:
        is_rising = market.ema(20) > market.ema(100)
        if is_rising and market.position is None:
            market.buy(stop=0.9 * market.bars.close[-1], lots=0.01)
        elif not is_rising and market.position is not None:
            market.close()
