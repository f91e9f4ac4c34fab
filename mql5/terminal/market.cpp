// Time, prices, history and the calendar.
#include "world.h"

namespace {
constexpr long DAY_MS = 86'400'000;

// A symbol that is not in Market Watch has no properties.
const Market *watched(const string &symbol) {
  const auto found = world.markets.find(symbol.utf8());
  if (found != world.markets.end() && found->second.selected) return &found->second;
  return world.last_error = ERR_MARKET_NOT_SELECTED, nullptr;
}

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

void move_clock(long utc_ms) {
  const long day = world.server_ms() / DAY_MS;
  world.now_ms = std::max(world.now_ms, utc_ms);
  publish_clock();
  if (world.server_ms() / DAY_MS > day) roll_over();
  fill_due_orders();
}
}  // namespace

void take_tick(const std::string &symbol, const MqlTick &tick) {
  Market &market = world.markets.at(symbol);
  market.quote = {tick.bid, tick.ask, tick.time_msc + world.offset_ms(tick.time_msc)};
  // A stray tick stays at the end of the history.
  const auto is_past = [&](const MqlTick &known) { return known.time_msc < market.quote.time_msc + 7'200'000; };
  const auto strays = std::partition_point(market.ticks.begin(), market.ticks.end(), is_past);
  // History is kept in the order of the server's clock, so an hour that it repeats is lost.
  if (strays == market.ticks.begin() || std::prev(strays)->time_msc <= market.quote.time_msc) {
    market.ticks.insert(strays, market.quote);
    add_to_bar(market, market.quote);
  }
  fire_stops(symbol);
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

bool SymbolSelect(const string &symbol, bool select) {
  const auto found = world.markets.find(symbol.utf8());
  return found != world.markets.end() && (found->second.selected = select, true);
}

long SymbolInfoInteger(const string &symbol, ENUM_SYMBOL_INFO_INTEGER property) {
  const Market *market = watched(symbol);
  if (!market) return 0;
  switch (property) {
    case SYMBOL_DIGITS: return market->digits;
    case SYMBOL_TIME: return market->quote.time_msc / 1000;
    case SYMBOL_TRADE_STOPS_LEVEL: return market->stops_points;
    case SYMBOL_FILLING_MODE: return market->filling;
    case SYMBOL_TRADE_EXEMODE: return market->execution;
    case SYMBOL_TRADE_MODE: return 4;
    case SYMBOL_SWAP_MODE: return market->swap_points != 0;
    case SYMBOL_SWAP_ROLLOVER3DAYS: return 3;
  }
  return 0;
}

double SymbolInfoDouble(const string &symbol, ENUM_SYMBOL_INFO_DOUBLE property) {
  const Market *market = watched(symbol);
  if (!market) return 0;
  switch (property) {
    case SYMBOL_BID: return market->quote.bid;
    case SYMBOL_ASK: return market->quote.ask;
    case SYMBOL_POINT:
    case SYMBOL_TRADE_TICK_SIZE: return market->point();
    case SYMBOL_TRADE_TICK_VALUE_LOSS:
      return market->point() * market->contract * market->tick_value_factor;
    case SYMBOL_TRADE_CONTRACT_SIZE: return market->contract;
    case SYMBOL_VOLUME_MIN: return market->volume_min;
    case SYMBOL_VOLUME_STEP: return market->volume_step;
    case SYMBOL_VOLUME_MAX: return market->volume_max;
    case SYMBOL_SWAP_LONG: return market->swap_points;
  }
  return 0;
}

string SymbolInfoString(const string &symbol, ENUM_SYMBOL_INFO_STRING) {
  return watched(symbol) ? "USD" : "";
}

string EnumToString(ENUM_SYMBOL_SWAP_MODE mode) {
  return mode == SYMBOL_SWAP_MODE_POINTS ? "SYMBOL_SWAP_MODE_POINTS" : "SYMBOL_SWAP_MODE_DISABLED";
}

bool SymbolInfoTick(const string &symbol, MqlTick &tick) {
  const Market *market = watched(symbol);
  return market && (tick = market->quote, true);
}

bool SymbolInfoSessionTrade(const string &symbol, ENUM_DAY_OF_WEEK, uint index, datetime &from,
                            datetime &to) {
  return watched(symbol) && index == 0 && (from = 0, to = 86'400, true);
}

int CopyTicks(const string &symbol, Array<MqlTick> &ticks, uint, ulong from_ms, uint count) {
  const Market *market = watched(symbol);
  if (!market) return -1;
  const long sync_ms = std::exchange(world.is.tick_sync_ms, 0);
  block_for(sync_ms);
  const auto is_earlier = [&](const MqlTick &tick) { return ulong(tick.time_msc) < from_ms; };
  const auto end = market->ticks.end();
  auto first = std::partition_point(market->ticks.begin(), end, is_earlier);
  if (sync_ms > 0) {
    world.last_error = ERR_HISTORY_TIMEOUT;
    first += (end - first) / 2;
  }
  ticks.items.assign(first, first + std::min<long>(count, end - first));
  return ArraySize(ticks);
}

int CopyRates(const string &symbol, ENUM_TIMEFRAMES, datetime newest, int count,
              Array<MqlRates> &bars) {
  const Market *market = watched(symbol);
  if (!market) return -1;
  const auto is_wanted = [&](const MqlRates &bar) { return bar.time <= newest; };
  const auto end = std::partition_point(market->bars.begin(), market->bars.end(), is_wanted);
  long found = std::min<long>(count, end - market->bars.begin());
  if (world.is.bars_per_second > 0) {
    const long loading_seconds = (world.now_ms - world.connected_at_ms) / 1000;
    found = std::min<long>(found, loading_seconds * world.is.bars_per_second);
  }
  if (found == 0) return world.last_error = ERR_HISTORY_NOT_FOUND, -1;
  bars.items.assign(end - found, end);
  return found;
}

// Times are at the server's present offset, whatever it will be on the day.
int CalendarValueHistory(Array<MqlCalendarValue> &values, datetime from, datetime to) {
  values.items.clear();
  if (!world.is.calendar) return world.last_error = ERR_CALENDAR_TIMEOUT, -1;
  for (ulong id = 0; id < world.releases.size(); id++) {
    const datetime time = (world.releases[id].utc_ms + world.offset_ms(world.now_ms)) / 1000;
    if (from <= time && time < to) values.items.push_back({id, time});
  }
  return ArraySize(values);
}

bool CalendarEventById(ulong id, MqlCalendarEvent &event) {
  return event = world.releases.at(id).event, true;
}

bool CalendarCountryById(long id, MqlCalendarCountry &country) {
  return country.currency = world.releases.at(id).currency.c_str(), true;
}
