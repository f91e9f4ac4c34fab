// The test terminal's state. The broker in it shares no code with RickBrain's simulated broker, so
// that its balance is an independent check of ours.
#pragma once

#include <deque>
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
  X(close_takes_another, 0)  /* the next close also removes the last other position */             \
  X(trade_events, 1)                                                                               \
  X(offline_is_blank, 0)     /* off line, the account shows zeros and no positions */              \
  X(blank_ms, 0)             /* so it does for this long after connecting */                       \
  X(bars_per_second, 0)      /* history loads at this rate */                                      \
  X(tick_sync_ms, 0)         /* the next CopyTicks blocks this long and returns a part */          \
  X(rollover_reopens, 0)     /* swap is in the price at which a position is opened again */        \
  X(machine_ahead_ms, 0)     /* the machine's clock, which the terminal's estimates follow */      \
  X(calendar, 1) X(credit, 0) X(disk_full, 0)                                                                   \
  X(crash_at, 0)             /* dies at this effect, counted from reading an order */

#define SYMBOL_TERMS(X)                                                                            \
  X(digits, 2) X(contract, 1) X(volume_min, 0.01) X(volume_step, 0.01) X(volume_max, 5)            \
  X(leverage, 1) X(stops_points, 0) X(freeze_points, 0) X(filling, SYMBOL_FILLING_IOC)             \
  X(execution, SYMBOL_TRADE_EXECUTION_MARKET) X(tick_value_factor, 1) X(commission_share, 0)       \
  X(commission_per_lot, 0) X(fee_per_lot, 0) X(swap_points, 0) X(slippage, 0) X(closed, 0)
// clang-format on

#define DECLARE(name, initial) double name = initial;
struct Switches {
  SWITCHES(DECLARE)
};

struct Market {
  SYMBOL_TERMS(DECLARE)
  bool selected = false;
  // In UTC, still to come.
  std::deque<MqlTick> tape;
  // In the server's time.
  std::vector<MqlTick> ticks;
  std::vector<MqlRates> bars;
  MqlTick quote{};

  double point() const { return std::pow(10.0, -digits); }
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
  std::vector<Release> releases;

  double balance = 0;
  ulong next_ticket = 5'000'000'001;
  std::vector<Position> positions;
  std::vector<Order> orders, old_orders;
  std::vector<Deal> deals;
  std::deque<Mishap> mishaps;
  // Every OrderSend, with its return code.
  std::vector<std::pair<MqlTradeRequest, uint>> requests;
  bool traded = false;

  std::string files;
  std::string chart;
  std::vector<std::string> alerts;
  int last_error = 0;

  long offset_ms(long utc_ms) const {
    return std::prev(offsets.upper_bound(utc_ms))->second * 1000;
  }
  long server_ms() const { return now_ms + offset_ms(now_ms); }
  bool is_blank() const {
    return is.connected ? now_ms < connected_at_ms + is.blank_ms : is.offline_is_blank;
  }
};
extern World world;

// Thrown through the Expert Advisor when a test kills it.
struct Killed {};

// market.cpp
void advance_to(long utc_ms);
void take_tick(const std::string &symbol, const MqlTick &tick);
// broker.cpp
double profit_of(const Position &position);
double equity();
double margin();
Deal &open_position(const MqlTradeRequest &request, ulong order, long reason);
Deal &close_position(ulong ticket, double volume, ulong order, ulong magic, long reason);
void transfer(double amount);
void fire_stops(const std::string &symbol);
void fill_due_orders();
void roll_over();
// clock.cpp
void share_clock(const std::string &path);
void publish_clock();
// sockets.cpp and files.cpp
bool has_unread_bytes();
void await_reply();
void drop_sockets();
void drop_files();
// program.cpp
void start_program(const std::string &library, int port);
void stop_program(bool orderly);
void change_chart();
bool is_running();
void run_timer(long idle_ms);
void note_order_read();
void effect();
// main.cpp: lets the test's clock and commands run on while a call blocks.
void block_for(long duration_ms);
