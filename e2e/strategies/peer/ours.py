import levels
from rickbrain import Market, Param, Strategy


class Ours(Strategy):
    timeframe = "H1"
    history = levels.WINDOW
    rule = Param("breakout")
    digits = Param(2)

    def on_bar(self, market: Market) -> None:
        bars = market.bars
        entry = getattr(levels, self.rule)(bars.high, bars.low, bars.close, self.digits)
        if market.position is None and entry:
            enter = market.buy if entry.is_long else market.sell
            enter(limit=entry.limit, stop=entry.stop, target=entry.target, lots=0.01)
