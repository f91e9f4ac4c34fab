// The test terminal's state. The broker in it shares no code with RickBrain's simulated broker, so
// that its balance is an independent check of ours.
#pragma once

#include <deque>
#include <limits>
#include <map>

#include "mql5.h"

// Each list gives the names that a test can set, with their defaults. Where nobody has measured
// what a real terminal does, a switch offers both behaviours.
// clang-format off
#define SWITCHES(X)                                                                                \
  X(login, 5001) X(demo, 1) X(hedging, 1) X(connected, 1)                                          \
  X(terminal_allows, 1) X(expert_allowed, 1) X(server_allows, 1) X(account_allows, 1)              \
  X(allow_listed, 1) X(unlisted_error, ERR_FUNCTION_NOT_ALLOWED)                                   \
  X(readable_lies, 0)        /* an empty socket claims one byte */                                 \
  X(timeout_is_error, 0)     /* a read that times out sets 5273 */                                 \
  X(connected_lingers, 0)    /* a closed peer shows only at the next write */                      \
  X(fragment_bytes, 0)       /* reads and writes move a random count up to this */                 \
  X(cut_after_bytes, 0)      /* the connection breaks after this many more are written */          \
  X(count_includes_zero, 1)  /* of StringToCharArray */                                            \
  X(reply_has_deal, 1) X(fill_delay_ms, 0) X(history_lag_ms, 0) X(position_lag_ms, 0)              \
  X(keeps_magic, 1) X(keeps_comment, 1) X(keeps_stop, 1) X(rollover_changes_ticket, 0)             \
  X(fills_on_cancel, 0) X(fill_share, 1)                                                           \
  X(checks_kept_levels, 0)   /* a level that a request leaves as it is must be valid too */        \
  X(target_gains_gap, 1)     /* a target that a gap has passed fills at the better price */        \
  X(close_takes_another, 0)  /* the next close also removes the last other position */             \
  X(trade_events, 1)                                                                               \
  X(offline_is_blank, 0)     /* off line, the account shows zeros and no positions */              \
  X(blank_ms, 0)             /* so it does for this long after connecting */                       \
  X(bars_per_second, 0)      /* history loads at this rate */                                      \
  X(tick_sync_ms, 0)         /* the next CopyTicks blocks this long and returns a part */          \
  X(cold_ticks_ms, 0)        /* so does each symbol's first */                                     \
  X(every_ticks_ms, 0)       /* so does every one */                                               \
  X(cold_rates_ms, 0)        /* each chart's first CopyRates blocks this long */                   \
  X(every_rates_ms, 0)       /* so does every one */                                               \
  X(max_bars, 100000)        /* CopyRates fails if asked for more */                               \
  X(calendar, 1)             /* without one, CalendarValueHistory ends in 5401 */                  \
  X(calendar_ms, 0)          /* it blocks this long either way */                                  \
  X(translated, 0)           /* releases' titles are in the terminal's language */                 \
  X(margin_calc_ms, 0)       /* each OrderCalcMargin takes this long */                            \
  X(send_ms, 0)              /* each OrderSend blocks this long */                                 \
  X(frozen_ms, 0)            /* the next timer event comes this late */                            \
  X(timeout_disconnects, 0)  /* after a read times out, SocketIsConnected is false */              \
  X(send_balks, 0)           /* every other send takes nothing, and returns 0 */                   \
  X(connect_lies, 0)         /* a SocketConnect that has failed returns true */                    \
  X(sockets_wait, 0)         /* each socket call takes its whole timeout */                        \
  X(balance_lag_ms, 0)       /* a trade is in the history this long before the balance */          \
  X(stop_sets_magic, 0)      /* a stop's request overwrites magic number and comment */            \
  X(orders_name_position, 1) /* a close names its position before it has filled */                 \
  X(credit, 0)               /* it counts in equity */                                             \
  X(service, 1)              /* `start` starts the service too */                                  \
  X(expert_may_block, 0)     /* as in MetaTrader, for the last release's Expert Advisor */         \
  X(rollover_reopens, 0)     /* swap is in the price at which a position is opened again */        \
  X(machine_ahead_ms, 0)     /* the machine's clock, which the terminal's estimates follow */      \
  X(disk_full, 0)                                                                                  \
  X(crash_at, 0)             /* dies at this effect, counted from reading an order */

#define SYMBOL_TERMS(X)                                                                            \
  X(digits, 2) X(contract, 1) X(volume_min, 0.01) X(volume_step, 0.01) X(volume_max, 5)            \
  X(leverage, 1) X(stops_points, 0) X(freeze_points, 0) X(filling, SYMBOL_FILLING_IOC)             \
  X(execution, SYMBOL_TRADE_EXECUTION_MARKET) X(tick_value_factor, 1) X(commission_share, 0)       \
  X(commission_per_lot, 0) X(fee_per_lot, 0) X(slippage, 0) X(closed, 0) X(forex, 0)               \
  X(rate, 1)                 /* the account's currency for one of the profit currency */           \
  X(swap_points, 0)          /* the long side's figure, in the mode's unit */                      \
  X(swap_short, NAN)         /* by default, the long side's */                                     \
  X(swap_mode, -1)           /* by default in points, or disabled without a figure */              \
  X(triple_day, -1)          /* with one, the nights after Saturday and Sunday are free */         \
  X(volume_limit, 0) X(order_mode, 127) X(trade_mode, SYMBOL_TRADE_MODE_FULL)                      \
  X(tier_above, 0) X(tier_leverage, 0)                                                             \
  X(listed, 0)               /* in Market Watch */
// clang-format on

#define DECLARE(name, initial) double name = initial;
struct Switches {
  SWITCHES(DECLARE)
};

// In seconds from the server's midnight. Sunday is 0.
struct Session {
  long day, opens, closes;
};

constexpr long NEVER_MS = std::numeric_limits<long>::max();

inline int weekday_of(long days_since_1970) { return (days_since_1970 + 4) % 7; }

struct Market {
  SYMBOL_TERMS(DECLARE)
  std::string base_currency = "USD", profit_currency = "USD";
  // Without any, it is always open.
  std::vector<Session> sessions;
  bool has_ticks_loaded = false;
  // When each timeframe was first asked for.
  std::map<ENUM_TIMEFRAMES, long> charts_begun_ms;
  // In UTC, still to come.
  std::deque<MqlTick> tape;
  // In the server's time.
  std::vector<MqlTick> ticks;
  std::vector<MqlRates> bars;
  MqlTick quote{};

  double point() const { return std::pow(10.0, -digits); }
  // Of a price, or a distance in price, in the account's currency.
  double worth(double price, double volume) const { return price * volume * contract * rate; }
  double exit_price(bool is_buy) const { return is_buy ? quote.bid : quote.ask; }
  bool is_in_session() const;

  ENUM_SYMBOL_SWAP_MODE swap_kind() const {
    if (swap_mode >= 0) return ENUM_SYMBOL_SWAP_MODE(swap_mode);
    return swap_figure(true) || swap_figure(false) ? SYMBOL_SWAP_MODE_POINTS
                                                   : SYMBOL_SWAP_MODE_DISABLED;
  }
  double swap_figure(bool is_buy) const {
    return is_buy || std::isnan(swap_short) ? swap_points : swap_short;
  }
  // For the night after that day.
  int swap_factor(int day) const {
    return triple_day < 0 ? 1 : day == triple_day ? 3 : day != 0 && day != 6;
  }
};
#undef DECLARE

struct Position {
  ulong ticket, identifier, magic;
  std::string symbol, comment;
  bool is_buy;
  double volume, price, stop, target, swap;
  long server_ms, shown_from_ms;
};

struct Order {
  ulong ticket;
  MqlTradeRequest request;
  long state, fills_at_ms, server_ms, shown_from_ms;
};

struct Deal {
  ulong ticket, order, position, magic;
  std::string symbol, comment;
  long type, entry, reason, server_ms, shown_from_ms;
  double volume, price, profit, commission, fee, swap;
  long in_balance_from_ms = 0;

  double net() const { return profit + commission + fee + swap; }
};

// What the next OrderSend does instead of the usual.
struct Mishap {
  uint retcode;
  bool executes;
  long blocks_ms;
};

struct Release {
  long utc_ms;
  MqlCalendarEvent event;
  std::string currency;
};

struct World {
  Switches is;
  long now_ms = 0;
  long connected_at_ms = 0;
  // The server's offset in seconds, from each time on.
  std::map<long, long> offsets{{0, 0}};
  std::map<std::string, Market> markets;
  std::vector<std::string> names;
  std::vector<Release> releases;

  std::string currency = "USD";
  double balance = 0;
  ulong next_ticket = 5'000'000'001;
  std::vector<Position> positions;
  std::vector<Order> orders, old_orders;
  std::vector<Deal> deals;
  std::deque<Mishap> mishaps;
  // Every OrderSend, with its return code.
  std::vector<std::pair<MqlTradeRequest, uint>> requests;
  bool traded = false;
  // A send has been put off since the last timer event.
  bool has_balked = false;

  std::string files;
  std::string chart;
  std::vector<std::string> alerts;
  std::map<std::u16string, double> variables;
  // How often each call that can block was made, and how often a file for the service was opened.
  std::map<std::string, long> slow_calls;
  long feed_opens = 0;
  // Since the last timer event: whether the service was asked something, and its answers.
  bool has_asked_service = false;
  int service_answers = 0;

  long offset_ms(long utc_ms) const {
    return std::prev(offsets.upper_bound(utc_ms))->second * 1000;
  }
  long server_ms() const { return now_ms + offset_ms(now_ms); }
  bool is_blank() const {
    return is.connected ? now_ms < connected_at_ms + is.blank_ms : is.offline_is_blank;
  }
};
extern World world;
// Each program has its own.
extern int last_error;

// Thrown through a program when a test kills it.
struct Killed {};

// market.cpp
void advance_to(long utc_ms);
void take_tick(const std::string &symbol, const MqlTick &tick);
// symbols.cpp
Market *watched(const string &symbol);
// broker.cpp
double profit_of(const Position &position);
double equity();
double margin();
Deal &open_position(const MqlTradeRequest &request, ulong order, long reason);
Deal &close_position(ulong ticket, double volume, ulong order, ulong magic, long reason);
void transfer(double amount);
void fire_levels(const std::string &symbol);
void fill_due_orders();
void roll_over(int weekday);
// clock.cpp
void share_clock(const std::string &path);
void publish_clock();
// sockets.cpp and files.cpp
bool has_unread_bytes();
void await_reply();
void drop_sockets();
void drop_files(bool of_service);
// service.cpp
void start_service(const std::string &library);
void stop_service(bool orderly);
bool in_service();
long service_call_ends_ms();
void run_service();
void pass_time(long until_ms);
void slow_call(const char *name, long duration_ms);
// program.cpp
void *load_library(const std::string &path);
void *entry_of(void *library, const char *name);
void unload_library(void *library);
void start_program(const std::string &library, int port);
void stop_program(bool orderly);
void change_chart();
bool is_running();
void run_timer(long idle_ms);
void note_order_read();
void effect();
// main.cpp: lets the test's clock and commands run on while a call blocks.
void block_for(long duration_ms);
