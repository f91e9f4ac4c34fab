// A hedging account at a broker that checks each request as a real server does.
#include <stdexcept>

#include "world.h"

namespace {
double cents(double amount) { return NormalizeDouble(amount, 2); }

bool is_multiple(double value, double step) {
  return std::fabs(value / step - std::round(value / step)) < 1e-4;
}

Position *position_with(ulong ticket) {
  for (Position &position : world.positions) {
    if (position.ticket == ticket) return &position;
  }
  return nullptr;
}

double fill_price(const Market &market, bool buys) {
  const double price =
      buys ? market.quote.ask + market.slippage : market.quote.bid - market.slippage;
  return NormalizeDouble(price, market.digits);
}

Deal &book(Deal deal) {
  deal.ticket = world.next_ticket++;
  deal.server_ms = world.server_ms();
  deal.shown_from_ms = world.now_ms + world.is.history_lag_ms;
  if (!deal.symbol.empty() && deal.reason != DEAL_REASON_ROLLOVER) {
    const Market &market = world.markets.at(deal.symbol);
    const double per_lot = market.worth(deal.price, 1) * market.commission_share;
    deal.in_balance_from_ms = world.now_ms + world.is.balance_lag_ms;
    deal.commission = -cents(deal.volume * (per_lot + market.commission_per_lot));
    deal.fee = -cents(deal.volume * market.fee_per_lot);
  }
  world.balance = cents(world.balance + deal.net());
  world.traded = true;
  return world.deals.emplace_back(deal);
}

void retire(Order order, long state) {
  order.state = state;
  order.shown_from_ms = world.now_ms + world.is.history_lag_ms;
  world.old_orders.push_back(order);
  world.traded = true;
}

const Deal *fill(const Order &order) {
  MqlTradeRequest request = order.request;
  const bool too_late = request.position != 0 && !position_with(request.position);
  retire(order, too_late ? ORDER_STATE_CANCELED : ORDER_STATE_FILLED);
  if (too_late) return nullptr;
  if (request.type_filling == ORDER_FILLING_IOC) {
    const double step = world.markets.at(request.symbol.utf8()).volume_step;
    request.volume = std::ceil(request.volume * world.is.fill_share / step - 1e-6) * step;
  }
  // Without `position`, a hedging account opens a position, whatever was meant.
  if (request.position == 0) return &open_position(request, order.ticket, DEAL_REASON_EXPERT);
  if (std::exchange(world.is.close_takes_another, 0) &&
      world.positions.back().ticket != request.position) {
    const Position other = world.positions.back();
    close_position(other.ticket, other.volume, world.next_ticket++, 0, DEAL_REASON_CLIENT);
  }
  return &close_position(request.position, request.volume, order.ticket, request.magic,
                         DEAL_REASON_EXPERT);
}

bool allows(const Market &market, int order_bit) { return int(market.order_mode) & order_bit; }

// Both levels are measured from the price at which the position would close.
double lead_of(const Market &market, bool is_buy, double level) {
  return (level - market.exit_price(is_buy)) * (is_buy ? 1 : -1);
}

bool is_valid_level(const Market &market, double level, double distance, int order_bit) {
  const double least = std::max(market.stops_points, 1.0) * market.point();
  return level == 0 || (allows(market, order_bit) && level > 0 && distance > least - 1e-9 &&
                        is_multiple(level, market.point()));
}

bool is_valid_stop(const Market &market, bool is_buy, double stop) {
  return is_valid_level(market, stop, -lead_of(market, is_buy, stop), SYMBOL_ORDER_SL);
}

bool is_valid_target(const Market &market, bool is_buy, double target) {
  return is_valid_level(market, target, lead_of(market, is_buy, target), SYMBOL_ORDER_TP);
}

bool is_frozen(const Market &market, const Position &open) {
  const auto is_near = [&](double level) {
    const double distance = std::fabs(lead_of(market, open.is_buy, level));
    return level > 0 && distance < market.freeze_points * market.point();
  };
  return is_near(open.stop) || is_near(open.target);
}

bool takes_levels(const Market &market, const Position &open, const MqlTradeRequest &request) {
  const bool spares_kept = !world.is.checks_kept_levels;
  return (is_valid_stop(market, open.is_buy, request.sl) ||
          (spares_kept && request.sl == open.stop)) &&
         (is_valid_target(market, open.is_buy, request.tp) ||
          (spares_kept && request.tp == open.target));
}

// Of lots that come on top of those held. Past the tier, they get its leverage.
double margin_for(const Market &market, double held, double volume, double price) {
  const double above =
      market.tier_leverage > 0 ? std::clamp(held + volume - market.tier_above, 0.0, volume) : 0;
  return market.worth(price, volume - above) / market.leverage +
         (above > 0 ? market.worth(price, above) / market.tier_leverage : 0);
}

double volume_held(const std::string &symbol, bool is_buy) {
  double sum = 0;
  for (const Position &open : world.positions) {
    if (open.symbol == symbol && open.is_buy == is_buy) sum += open.volume;
  }
  return sum;
}

uint check_entry(const MqlTradeRequest &request, const Market &market) {
  const bool buys = request.type == ORDER_TYPE_BUY;
  if (market.trade_mode == SYMBOL_TRADE_MODE_CLOSEONLY) return TRADE_RETCODE_CLOSE_ONLY;
  if (market.trade_mode == SYMBOL_TRADE_MODE_LONGONLY && !buys) return TRADE_RETCODE_LONG_ONLY;
  if (market.trade_mode == SYMBOL_TRADE_MODE_SHORTONLY && buys) return TRADE_RETCODE_SHORT_ONLY;
  if (!allows(market, SYMBOL_ORDER_MARKET)) return TRADE_RETCODE_INVALID_ORDER;
  if (!is_valid_stop(market, buys, request.sl) || !is_valid_target(market, buys, request.tp)) {
    return TRADE_RETCODE_INVALID_STOPS;
  }
  const double held = volume_held(request.symbol.utf8(), buys);
  if (market.volume_limit > 0 && held + request.volume > market.volume_limit + 1e-9) {
    return TRADE_RETCODE_LIMIT_VOLUME;
  }
  const double needed = margin_for(market, held, request.volume, market.exit_price(!buys));
  return needed > equity() - margin() ? TRADE_RETCODE_NO_MONEY : 0;
}

uint check_deal(const MqlTradeRequest &request, const Market &market) {
  const bool buys = request.type == ORDER_TYPE_BUY;
  if (request.volume < market.volume_min - 1e-9 || request.volume > market.volume_max + 1e-9 ||
      !is_multiple(request.volume, market.volume_step)) {
    return TRADE_RETCODE_INVALID_VOLUME;
  }
  if (market.execution == SYMBOL_TRADE_EXECUTION_INSTANT) {
    const double off = std::fabs(request.price - (buys ? market.quote.ask : market.quote.bid));
    if (request.price <= 0) return TRADE_RETCODE_INVALID_PRICE;
    if (off > (request.deviation + 0.5) * market.point()) return TRADE_RETCODE_REQUOTE;
  } else if (request.type_filling == ORDER_FILLING_RETURN ||
             !(int(market.filling) & (1 << request.type_filling))) {
    return TRADE_RETCODE_INVALID_FILL;
  }
  if (request.position == 0) return check_entry(request, market);
  const Position *position = position_with(request.position);
  if (position->is_buy == buys) return TRADE_RETCODE_INVALID;
  return request.volume > position->volume + 1e-9 ? TRADE_RETCODE_INVALID_CLOSE_VOLUME : 0;
}

uint deal(const MqlTradeRequest &request, const Market &market, MqlTradeResult &result) {
  if (const uint refusal = check_deal(request, market)) return refusal;
  const long fills_at_ms = world.now_ms + world.is.fill_delay_ms;
  const Order order{world.next_ticket++, request,           ORDER_STATE_PLACED,
                    fills_at_ms,         world.server_ms(), 0};
  result.order = order.ticket;
  if (fills_at_ms > world.now_ms) return world.orders.push_back(order), TRADE_RETCODE_PLACED;
  const Deal *done = fill(order);
  if (world.is.reply_has_deal) {
    result.deal = done->ticket, result.volume = done->volume, result.price = done->price;
  }
  return done->volume < request.volume - 1e-9 ? TRADE_RETCODE_DONE_PARTIAL : TRADE_RETCODE_DONE;
}

uint cancel(ulong ticket) {
  const auto has_ticket = [&](const Order &order) { return order.ticket == ticket; };
  const auto found = std::find_if(world.orders.begin(), world.orders.end(), has_ticket);
  if (found == world.orders.end()) return TRADE_RETCODE_INVALID;
  const Order order = *found;
  world.orders.erase(found);
  if (world.is.fills_on_cancel) return fill(order), TRADE_RETCODE_ORDER_CHANGED;
  return retire(order, ORDER_STATE_CANCELED), TRADE_RETCODE_DONE;
}

uint execute(const MqlTradeRequest &request, MqlTradeResult &result) {
  if (!world.is.terminal_allows || !world.is.expert_allowed)
    return TRADE_RETCODE_CLIENT_DISABLES_AT;
  if (!world.is.connected) return TRADE_RETCODE_CONNECTION;
  if (!world.is.server_allows) return TRADE_RETCODE_SERVER_DISABLES_AT;
  if (!world.is.account_allows) return TRADE_RETCODE_TRADE_DISABLED;
  if (request.action == TRADE_ACTION_REMOVE) return cancel(request.order);
  if (!world.markets.count(request.symbol.utf8())) return TRADE_RETCODE_INVALID;
  const Market &market = world.markets.at(request.symbol.utf8());
  if (market.trade_mode == SYMBOL_TRADE_MODE_DISABLED) return TRADE_RETCODE_TRADE_DISABLED;
  if (market.closed || !market.is_in_session()) return TRADE_RETCODE_MARKET_CLOSED;
  Position *position = position_with(request.position);
  if (request.position != 0 && !position) return TRADE_RETCODE_POSITION_CLOSED;
  if (position && is_frozen(market, *position)) return TRADE_RETCODE_FROZEN;
  if (request.action == TRADE_ACTION_DEAL) return deal(request, market, result);
  if (!position) return TRADE_RETCODE_INVALID;
  if (position->stop == request.sl && position->target == request.tp)
    return TRADE_RETCODE_NO_CHANGES;
  if (!takes_levels(market, *position, request)) return TRADE_RETCODE_INVALID_STOPS;
  position->stop = request.sl;
  position->target = request.tp;
  if (world.is.stop_sets_magic) {
    position->magic = request.magic, position->comment = request.comment.utf8();
  }
  return world.traded = true, TRADE_RETCODE_DONE;
}
}  // namespace

double profit_of(const Position &position) {
  const Market &market = world.markets.at(position.symbol);
  const double gain =
      position.is_buy ? market.quote.bid - position.price : position.price - market.quote.ask;
  return cents(market.worth(gain, position.volume));
}

double equity() {
  double sum = world.balance + world.is.credit;
  for (const Position &position : world.positions) sum += profit_of(position) + position.swap;
  return cents(sum);
}

double margin() {
  double sum = 0;
  std::map<std::pair<std::string, bool>, double> volumes;
  for (const Position &open : world.positions) {
    double &held = volumes[{open.symbol, open.is_buy}];
    sum += margin_for(world.markets.at(open.symbol), held, open.volume, open.price);
    held += open.volume;
  }
  return cents(sum);
}

Deal &open_position(const MqlTradeRequest &request, ulong order, long reason) {
  const std::string symbol = request.symbol.utf8();
  const bool is_buy = request.type == ORDER_TYPE_BUY;
  const double price = fill_price(world.markets.at(symbol), is_buy);
  const ulong magic = world.is.keeps_magic ? request.magic : 0;
  const std::string comment =
      world.is.keeps_comment ? StringSubstr(request.comment, 0, 31).utf8() : "";
  // A position puts its symbol in Market Watch.
  world.markets.at(symbol).listed = true;
  world.positions.push_back({order, order, magic, symbol, comment, is_buy, request.volume, price,
                             world.is.keeps_stop ? request.sl : 0,
                             world.is.keeps_stop ? request.tp : 0, 0, world.server_ms(),
                             world.now_ms + long(world.is.position_lag_ms)});
  return book({0, order, order, magic, symbol, comment, is_buy ? DEAL_TYPE_BUY : DEAL_TYPE_SELL,
               DEAL_ENTRY_IN, reason, 0, 0, request.volume, price, 0, 0, 0, 0});
}

Deal &close_position(ulong ticket, double volume, ulong order, ulong magic, long reason) {
  Position *open = position_with(ticket);
  const Position was = *open;
  const Market &market = world.markets.at(was.symbol);
  volume = std::min(volume, was.volume);
  const bool is_at_target = reason == DEAL_REASON_TP && !world.is.target_gains_gap;
  const double price = is_at_target ? was.target : fill_price(market, !was.is_buy);
  const std::string comment = reason == DEAL_REASON_SL   ? "[sl " + std::to_string(was.stop) + "]"
                              : reason == DEAL_REASON_TP ? "[tp " + std::to_string(was.target) + "]"
                                                         : "";
  const double profit = cents(market.worth((price - was.price) * (was.is_buy ? 1 : -1), volume));
  const double swap = cents(was.swap * volume / was.volume);
  open->volume = NormalizeDouble(was.volume - volume, 8);
  open->swap = cents(was.swap - swap);
  open->comment = "to #" + std::to_string(order);
  if (open->volume == 0)
    world.positions.erase(world.positions.begin() + (open - world.positions.data()));
  return book({0, order, was.identifier, world.is.keeps_magic ? magic : 0, was.symbol, comment,
               was.is_buy ? DEAL_TYPE_SELL : DEAL_TYPE_BUY, DEAL_ENTRY_OUT, reason, 0, 0, volume,
               price, profit, 0, 0, swap});
}

void transfer(double amount) {
  Deal deal{};
  deal.type = DEAL_TYPE_BALANCE;
  deal.profit = amount;
  book(deal);
}

void fire_levels(const std::string &symbol) {
  const Market &market = world.markets.at(symbol);
  if (!market.is_in_session()) return;
  for (const Position &open : std::vector(world.positions)) {
    const bool is_stopped = open.stop > 0 && lead_of(market, open.is_buy, open.stop) >= 0;
    const bool has_arrived = open.target > 0 && lead_of(market, open.is_buy, open.target) <= 0;
    if (open.symbol != symbol || !(is_stopped || has_arrived)) continue;
    close_position(open.ticket, open.volume, world.next_ticket++, open.magic,
                   is_stopped ? DEAL_REASON_SL : DEAL_REASON_TP);
  }
}

void fill_due_orders() {
  for (const Order &order : std::exchange(world.orders, {})) {
    if (order.fills_at_ms <= world.now_ms) fill(order);
    else world.orders.push_back(order);
  }
}

static void reopen(Position &open, double swap_distance) {
  const MqlTick &quote = world.markets.at(open.symbol).quote;
  Deal leg{0,
           0,
           open.identifier,
           open.magic,
           open.symbol,
           "",
           open.is_buy,
           DEAL_ENTRY_OUT,
           DEAL_REASON_ROLLOVER,
           0,
           0,
           open.volume,
           open.is_buy ? quote.bid : quote.ask,
           profit_of(open),
           0,
           0,
           0};
  book(leg);
  open.price = leg.price + (open.is_buy ? -swap_distance : swap_distance);
  leg.type = !open.is_buy, leg.entry = DEAL_ENTRY_IN, leg.price = open.price, leg.profit = 0;
  book(leg);
  open.ticket = world.next_ticket++;
}

// For one night, in the account's currency. Interest is per cent of a year of 360 days.
static double swap_of(const Position &open, const Market &market) {
  const double figure = market.swap_figure(open.is_buy);
  const double price = open.is_buy ? market.quote.bid : market.quote.ask;
  const bool has_own_base = market.base_currency != market.profit_currency;
  switch (market.swap_kind()) {
    case SYMBOL_SWAP_MODE_DISABLED: return 0;
    case SYMBOL_SWAP_MODE_POINTS: return market.worth(figure * market.point(), open.volume);
    case SYMBOL_SWAP_MODE_CURRENCY_SYMBOL:
      return figure * open.volume * market.rate * (has_own_base ? price : 1);
    case SYMBOL_SWAP_MODE_CURRENCY_MARGIN:
      return figure * open.volume * market.rate * (market.forex ? price : 1);
    case SYMBOL_SWAP_MODE_CURRENCY_DEPOSIT: return figure * open.volume;
    case SYMBOL_SWAP_MODE_INTEREST_CURRENT:
      return market.worth(price, open.volume) * figure / 36'000;
    case SYMBOL_SWAP_MODE_INTEREST_OPEN:
      return market.worth(open.price, open.volume) * figure / 36'000;
  }
  throw std::runtime_error("no such swap mode");
}

void roll_over(int weekday) {
  for (Position &position : world.positions) {
    const Market &market = world.markets.at(position.symbol);
    const int nights = market.swap_factor(weekday);
    if (world.is.rollover_reopens) {
      reopen(position, market.swap_figure(position.is_buy) * market.point() * nights);
      continue;
    }
    position.swap = cents(position.swap + swap_of(position, market) * nights);
    if (world.is.rollover_changes_ticket) position.ticket = world.next_ticket++;
  }
}

bool OrderSend(MqlTradeRequest &request, MqlTradeResult &result) {
  effect();
  Mishap mishap{0, true, 0};
  if (!world.mishaps.empty()) mishap = world.mishaps.front(), world.mishaps.pop_front();
  result = {};
  if (mishap.executes) result.retcode = execute(request, result);
  if (mishap.retcode != 0) result = {mishap.retcode, 0, 0, 0, 0};
  world.requests.emplace_back(request, result.retcode);
  effect();
  block_for(std::max<long>(mishap.blocks_ms, world.is.send_ms));
  return result.retcode >= TRADE_RETCODE_PLACED && result.retcode <= TRADE_RETCODE_DONE_PARTIAL;
}

bool OrderCalcProfit(ENUM_ORDER_TYPE type, const string &symbol, double volume, double open,
                     double close, double &profit) {
  const Market *market = watched(symbol);
  const double gain = (close - open) * (type == ORDER_TYPE_BUY ? 1 : -1);
  return market && (profit = cents(market->worth(gain, volume)), true);
}

bool OrderCalcMargin(ENUM_ORDER_TYPE, const string &symbol, double volume, double price,
                     double &margin) {
  if (world.is.margin_calc_ms > 0) pass_time(world.now_ms + world.is.margin_calc_ms);
  const Market *market = watched(symbol);
  return market && (margin = cents(margin_for(*market, 0, volume, price)), true);
}
