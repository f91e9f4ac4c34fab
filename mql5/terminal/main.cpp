// A stand-in for MetaTrader 5 that runs the real Expert Advisor and service on a simulated clock.
//
//   terminal EXPERT.so FILES_DIR START_MS
//
// The service is RickBrainFeed.so, beside EXPERT.so.
// It takes one command a line on standard input, and answers each with one line of JSON. Time moves
// only on `step`, which runs one timer event, or one second of a call that blocks; and on `follow`,
// which takes many steps and at each waits for a muscle in another process.
#include <fstream>
#include <iomanip>
#include <iostream>
#include <sstream>

#include "world.h"

World world;
int last_error = 0;

namespace {
const std::string SERVICE = "RickBrainFeed.so";

std::string expert;
int port = 0;
bool blocked = false;

template <class Value>
Value next(std::istream &words) {
  Value value;
  if (!(words >> value)) throw std::runtime_error("an argument is missing");
  return value;
}

// The rest of the line, in which \n stands for a line break.
std::string rest(std::istream &words) {
  std::string text;
  std::getline(words >> std::ws, text);
  for (size_t at; (at = text.find("\\n")) != text.npos;) text.replace(at, 2, "\n");
  return text;
}

std::string quoted_text(const std::string &text) {
  std::string json = "\"";
  for (char c : text)
    json += c == '\n' ? "\\n" : c == '"' ? "\\\"" : c == '\\' ? "\\\\" : std::string(1, c);
  return json + '"';
}

#define FIND(name, initial) \
  if (key == #name) return of.name;
double &setting(Switches &of, const std::string &key) {
  SWITCHES(FIND)
  throw std::runtime_error("no switch " + key);
}
double &setting(Market &of, const std::string &key) {
  SYMBOL_TERMS(FIND)
  throw std::runtime_error("no term " + key);
}

template <class Settings>
void set(Settings &settings, std::istream &words) {
  for (std::string key; words >> key;) setting(settings, key) = next<double>(words);
}

template <class Items, class Writer>
void write_list(std::ostream &out, const char *name, const Items &items, Writer write) {
  out << ",\"" << name << "\":[";
  for (const auto &item : items) out << (&item == &items.front() ? "" : ","), write(item);
  out << ']';
}

std::string state() {
  std::ostringstream out;
  out << std::setprecision(14) << std::boolalpha << "{\"running\":" << is_running()
      << ",\"balance\":" << world.balance << ",\"equity\":" << equity()
      << ",\"orders\":" << world.orders.size() << ",\"chart\":" << quoted_text(world.chart)
      << ",\"margin\":" << margin() << ",\"feed_opens\":" << world.feed_opens
      << ",\"calendar_calls\":" << world.slow_calls["CalendarValueHistory"];
  write_list(out, "alerts", world.alerts, [&](auto &alert) { out << quoted_text(alert); });
  write_list(out, "positions", world.positions, [&](const Position &open) {
    out << "{\"id\":" << open.identifier << ",\"is_buy\":" << open.is_buy
        << ",\"volume\":" << open.volume << ",\"price\":" << open.price << ",\"stop\":" << open.stop
        << ",\"target\":" << open.target << ",\"swap\":" << open.swap << ",\"magic\":" << open.magic
        << '}';
  });
  write_list(out, "deals", world.deals, [&](const Deal &deal) {
    out << "{\"type\":" << deal.type << ",\"entry\":" << deal.entry << ",\"reason\":" << deal.reason
        << ",\"volume\":" << deal.volume << ",\"price\":" << deal.price << ",\"net\":" << deal.net()
        << ",\"server_ms\":" << deal.server_ms << '}';
  });
  write_list(out, "requests", world.requests, [&](auto &sent) {
    out << "{\"action\":" << sent.first.action << ",\"position\":" << sent.first.position
        << ",\"price\":" << sent.first.price << ",\"stop\":" << sent.first.sl
        << ",\"target\":" << sent.first.tp << ",\"type\":" << sent.first.type
        << ",\"deviation\":" << sent.first.deviation << ",\"retcode\":" << sent.second << '}';
  });
  return out.str() + '}';
}

// SYMBOL buy|sell VOLUME STOP MAGIC COMMENT
MqlTradeRequest read_request(std::istream &words) {
  MqlTradeRequest request{};
  request.symbol = next<std::string>(words).c_str();
  request.type = next<std::string>(words) == "buy" ? ORDER_TYPE_BUY : ORDER_TYPE_SELL;
  request.volume = next<double>(words);
  request.sl = next<double>(words);
  request.magic = next<ulong>(words);
  request.comment = rest(words).c_str();
  return request;
}

// ID, and then what a person or the broker does to that position.
void meddle(std::istream &words) {
  const ulong identifier = next<ulong>(words);
  const auto how = next<std::string>(words);
  for (Position &open : world.positions) {
    if (open.identifier != identifier) continue;
    if (how == "blank") open.magic = 0, open.comment = "";
    else if (how == "stop") open.stop = next<double>(words);
    else if (how == "target") open.target = next<double>(words);
    else if (how == "close")
      close_position(open.ticket, open.volume, world.next_ticket++, 0, DEAL_REASON_CLIENT);
    else break;
    return;
  }
  throw std::runtime_error("no such position or change");
}

Market &market_named(const std::string &name) {
  if (!world.markets.count(name)) world.names.push_back(name);
  return world.markets[name];
}

// "CPI; m/m" has the code cpi-m-m.
std::string event_code(const std::string &title) {
  std::string code;
  for (const uchar letter : title) {
    if (std::isalnum(letter)) code += std::tolower(letter);
    else if (!code.empty() && code.back() != '-') code += '-';
  }
  return code.substr(0, code.find_last_not_of('-') + 1);
}

std::string beside_expert(const std::string &library) {
  return expert.substr(0, expert.rfind('/') + 1) + library;
}

// start [LIBRARY], stop or kill.
void steer_service(std::istream &words) {
  const auto how = next<std::string>(words);
  const auto library = rest(words);
  if (how == "start") start_service(beside_expert(library.empty() ? SERVICE : library));
  else if (how == "stop" || how == "kill") stop_service(how == "stop");
  else throw std::runtime_error("a service cannot " + how);
}

// All but the Expert Advisor. What the terminal held in memory goes too.
void close_terminal(bool orderly) {
  stop_service(orderly);
  world.variables.clear();
  for (auto &[name, market] : world.markets)
    market.has_ticks_loaded = false, market.charts_begun_ms.clear();
}

void follow(long step_ms, long until_ms) {
  constexpr long SILENCE_MS = 30'000;
  for (; world.now_ms < until_ms; await_reply()) {
    const long next_ms = std::min(world.now_ms + step_ms, until_ms);
    // A long step leaves the reply unread until its end, where it counts as a sign of life.
    if (step_ms >= SILENCE_MS && has_unread_bytes()) pass_time(next_ms);
    run_timer(step_ms >= SILENCE_MS ? 1'000 : next_ms - world.now_ms);
  }
}

void arrange(const std::string &command, std::istream &words) {
  if (command == "set") {
    const bool was_connected = world.is.connected;
    set(world.is, words);
    if (!was_connected) world.connected_at_ms = world.now_ms;
  } else if (command == "symbol") {
    set(market_named(next<std::string>(words)), words);
  } else if (command == "currency") {
    world.currency = next<std::string>(words);
  } else if (command == "currencies") {
    Market &market = market_named(next<std::string>(words));
    market.base_currency = next<std::string>(words);
    market.profit_currency = next<std::string>(words);
  } else if (command == "sessions") {
    auto &sessions = market_named(next<std::string>(words)).sessions;
    sessions.clear();
    for (long day; words >> day;) sessions.push_back({day, next<long>(words), next<long>(words)});
  } else if (command == "offset") {
    const long from_ms = next<long>(words);
    world.offsets[from_ms] = next<long>(words);
  } else if (command == "tape") {
    auto &tape = world.markets.at(next<std::string>(words)).tape;
    std::ifstream file(rest(words));
    for (MqlTick tick; file >> tick.time_msc >> tick.bid >> tick.ask;) tape.push_back(tick);
    advance_to(world.now_ms);
  } else if (command == "quote") {
    const auto symbol = next<std::string>(words);
    take_tick(symbol, {next<double>(words), next<double>(words), world.now_ms});
  } else if (command == "stray") {
    Market &market = world.markets.at(next<std::string>(words));
    market.ticks.push_back(
        {market.quote.bid, market.quote.ask, world.server_ms() + next<long>(words)});
  } else if (command == "release") {
    const long utc_ms = next<long>(words);
    const auto currency = next<std::string>(words);
    const auto kind = next<std::string>(words);
    const auto title = rest(words);
    const MqlCalendarEvent event{
        kind == "low" ? CALENDAR_IMPORTANCE_LOW : CALENDAR_IMPORTANCE_HIGH,
        kind == "day" ? CALENDAR_TIMEMODE_DATE : CALENDAR_TIMEMODE_DATETIME, world.releases.size(),
        event_code(title).c_str(), title.c_str()};
    world.releases.push_back({utc_ms, event, currency});
  } else if (command == "no_releases") {
    world.releases.clear();
  } else if (command == "transfer") {
    transfer(next<double>(words));
  } else if (command == "open") {
    open_position(read_request(words), world.next_ticket++, DEAL_REASON_CLIENT);
  } else if (command == "pending") {
    const long never_ms = world.now_ms * 2;
    world.orders.push_back({world.next_ticket++, read_request(words), ORDER_STATE_PLACED, never_ms,
                            world.server_ms(), 0});
  } else if (command == "position") {
    meddle(words);
  } else if (command == "mishap") {
    world.mishaps.push_back({next<uint>(words), next<bool>(words), next<long>(words)});
  } else if (command == "expert") {
    expert = beside_expert(rest(words));
  } else if (command == "start") {
    words >> port;
    world.connected_at_ms = world.now_ms;
    if (world.is.service) start_service(beside_expert(SERVICE));
    start_program(expert, port);
  } else if (command == "service") {
    steer_service(words);
  } else if (command == "no_variables") {
    world.variables.clear();
  } else if (command == "kill" || command == "stop") {
    if (rest(words) != "expert") close_terminal(command == "stop");
    if (command == "kill" && blocked) throw Killed{};
    stop_program(command == "stop");
  } else if (command == "clock") {
    share_clock(rest(words));
  } else if (command == "follow") {
    const long step_ms = next<long>(words);
    follow(step_ms, next<long>(words));
  } else if (command == "rechart") {
    change_chart();
  } else {
    throw std::runtime_error("no command " + command);
  }
}

// Answers the last command, obeys others until a step comes, and returns how far that may go.
long await_step() {
  std::cout << world.now_ms << std::endl;
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    const auto command = next<std::string>(words);
    if (command == "step") return next<long>(words);
    if (command != "state") arrange(command, words);
    std::cout << (command == "state" ? state() : std::to_string(world.now_ms)) << std::endl;
  }
  std::_Exit(0);
}
}  // namespace

void block_for(long duration_ms) {
  for (const long until_ms = world.now_ms + duration_ms; world.now_ms < until_ms;) {
    blocked = true;
    pass_time(std::min(world.now_ms + std::min(await_step(), 1000L), until_ms));
  }
}

int main(int count, char **arguments) try {
  if (count != 4) throw std::runtime_error("usage: terminal EXPERT.so FILES_DIR START_MS");
  expert = arguments[1];
  world.files = arguments[2];
  world.now_ms = std::stol(arguments[3]);
  for (;; blocked = false) run_timer(await_step());
} catch (const CriticalError &error) {
  std::cerr << "The Expert Advisor has died: " << error.what << '\n';
  std::_Exit(1);
} catch (const std::exception &error) {
  std::cerr << "terminal: " << error.what() << '\n';
  std::_Exit(2);
}
