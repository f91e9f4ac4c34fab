// Time, prices, history and the calendar.
#include "world.h"

namespace {
constexpr long DAY_MS = 86'400'000;

void add_to_bar(Market &market, const MqlTick &tick) {
  const datetime time = tick.time_msc / 300'000 * 300;
  const int spread = std::lround((tick.ask - tick.bid) / market.point());
  if (market.bars.empty() || market.bars.back().time != time) {
    market.bars.push_back({time, tick.bid, tick.bid, tick.bid, tick.bid, 0, spread});
  }
  MqlRates &bar = market.bars.back();
  bar = {time,
         bar.open,
         std::max(bar.high, tick.bid),
         std::min(bar.low, tick.bid),
         tick.bid,
         bar.tick_volume + 1,
         std::min(bar.spread, spread)};
}

// A chart's bars are cut on the server's clock, and its last is the one that is forming.
std::vector<MqlRates> chart_of(const Market &market, ENUM_TIMEFRAMES period) {
  const long seconds = period < PERIOD_H1 ? period * 60 : (period - PERIOD_H1 + 1) * 3'600;
  std::vector<MqlRates> chart;
  for (const MqlRates &piece : market.bars) {
    const datetime time = piece.time / seconds * seconds;
    if (chart.empty() || chart.back().time != time) {
      chart.push_back(piece), chart.back().time = time;
      continue;
    }
    MqlRates &bar = chart.back();
    bar.high = std::max(bar.high, piece.high), bar.low = std::min(bar.low, piece.low);
    bar.close = piece.close, bar.spread = std::min(bar.spread, piece.spread);
    bar.tick_volume += piece.tick_volume;
  }
  return chart;
}

void move_clock(long utc_ms) {
  const long day = world.server_ms() / DAY_MS;
  world.now_ms = std::max(world.now_ms, utc_ms);
  publish_clock();
  for (long ended = day; ended < world.server_ms() / DAY_MS; ended++) roll_over(weekday_of(ended));
  fill_due_orders();
}
}  // namespace

void take_tick(const std::string &symbol, const MqlTick &tick) {
  Market &market = world.markets.at(symbol);
  market.quote = {tick.bid, tick.ask, tick.time_msc + world.offset_ms(tick.time_msc)};
  // A stray tick stays at the end of the history.
  const auto is_past = [&](const MqlTick &known) {
    return known.time_msc < market.quote.time_msc + 7'200'000;
  };
  const auto strays = std::partition_point(market.ticks.begin(), market.ticks.end(), is_past);
  // History is kept in the order of the server's clock, so an hour that it repeats is lost.
  if (strays == market.ticks.begin() || std::prev(strays)->time_msc <= market.quote.time_msc) {
    market.ticks.insert(strays, market.quote);
    add_to_bar(market, market.quote);
  }
  fire_levels(symbol);
}

void advance_to(long utc_ms) {
  for (auto &[symbol, market] : world.markets) {
    for (auto &tape = market.tape; !tape.empty() && tape[0].time_msc <= utc_ms; tape.pop_front()) {
      move_clock(tape[0].time_msc);
      take_tick(symbol, tape[0]);
    }
  }
  move_clock(utc_ms);
}

ulong GetTickCount64() { return world.now_ms - 1'000'000'000'000; }
datetime TimeGMT() { return (world.now_ms + long(world.is.machine_ahead_ms)) / 1000; }
datetime TimeTradeServer() { return (world.server_ms() + long(world.is.machine_ahead_ms)) / 1000; }

datetime TimeCurrent() {
  long latest_ms = 0;
  for (auto &[symbol, market] : world.markets)
    latest_ms = std::max(latest_ms, market.quote.time_msc);
  return latest_ms / 1000;
}

int CopyTicks(const string &symbol, Array<MqlTick> &ticks, uint, ulong from_ms, uint count) {
  Market *market = watched(symbol);
  if (!market) return -1;
  const double cold_ms = std::exchange(market->has_ticks_loaded, true) ? 0 : world.is.cold_ticks_ms;
  const long sync_ms =
      std::max({std::exchange(world.is.tick_sync_ms, 0), cold_ms, world.is.every_ticks_ms});
  slow_call("CopyTicks", sync_ms);
  const auto is_earlier = [&](const MqlTick &tick) { return ulong(tick.time_msc) < from_ms; };
  const auto end = market->ticks.end();
  auto first = std::partition_point(market->ticks.begin(), end, is_earlier);
  if (sync_ms > 0) {
    last_error = ERR_HISTORY_TIMEOUT;
    first += (end - first) / 2;
  }
  ticks.items.assign(first, first + std::min<long>(count, end - first));
  return ArraySize(ticks);
}

int CopyRates(const string &symbol, ENUM_TIMEFRAMES period, datetime newest, int count,
              Array<MqlRates> &bars) {
  Market *market = watched(symbol);
  if (!market) return -1;
  const bool is_cold = market->charts_begun_ms.emplace(period, world.now_ms).second;
  // M5 loads from the connection on. Another chart is built only once it is asked for.
  const long begun_ms =
      period == PERIOD_M5 ? world.connected_at_ms : market->charts_begun_ms[period];
  slow_call("CopyRates", std::max(is_cold ? world.is.cold_rates_ms : 0, world.is.every_rates_ms));
  if (count > world.is.max_bars) return last_error = ERR_HISTORY_BARS_LIMIT, -1;
  const auto is_wanted = [&](const MqlRates &bar) { return bar.time <= newest; };
  const auto built = period == PERIOD_M5 ? std::vector<MqlRates>{} : chart_of(*market, period);
  const auto &chart = period == PERIOD_M5 ? market->bars : built;
  const auto end = std::partition_point(chart.begin(), chart.end(), is_wanted);
  long found = std::min<long>(count, end - chart.begin());
  if (world.is.bars_per_second > 0) {
    const long loading_seconds = (world.now_ms - begun_ms) / 1000;
    found = std::min<long>(found, loading_seconds * world.is.bars_per_second);
  }
  if (found == 0) return last_error = ERR_HISTORY_NOT_FOUND, -1;
  bars.items.assign(end - found, end);
  return found;
}

// Times are at the server's present offset, whatever it will be on the day.
int CalendarValueHistory(Array<MqlCalendarValue> &values, datetime from, datetime to) {
  values.items.clear();
  slow_call("CalendarValueHistory", world.is.calendar_ms);
  if (!world.is.calendar) return last_error = ERR_CALENDAR_TIMEOUT, -1;
  for (ulong id = 0; id < world.releases.size(); id++) {
    const datetime time = (world.releases[id].utc_ms + world.offset_ms(world.now_ms)) / 1000;
    if (from <= time && time < to) values.items.push_back({id, time});
  }
  return ArraySize(values);
}

bool CalendarEventById(ulong id, MqlCalendarEvent &event) {
  slow_call("CalendarEventById", 0);
  event = world.releases.at(id).event;
  if (world.is.translated)
    event.name = "\u0421\u043e\u0431\u044b\u0442\u0438\u0435 " + IntegerToString(id);
  return true;
}

bool CalendarCountryById(long id, MqlCalendarCountry &country) {
  slow_call("CalendarCountryById", 0);
  return country.currency = world.releases.at(id).currency.c_str(), true;
}
