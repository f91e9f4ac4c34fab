// Each watched symbol's history and then its ticks, from exactly where the muscle's record ends.

#include "Account.mqh"
#include "Terms.mqh"

const long BAR_SECONDS = 300;
// A longer absence is made up for with bars.
const long TICK_CATCH_UP_MS = 3600000;
const int TICKS_PER_MESSAGE = 2000;
const int BARS_PER_MESSAGE = 1000;
// History that has stopped growing for this long is all there is.
const long HISTORY_PATIENCE_MS = 20000;
// Ticks found within this of the last look have only just happened.
const long FRESH_MS = 30000;
// No symbol may hold up the account's reports for longer than this.
const long CATCH_UP_PATIENCE_MS = 60000;

// A call that blocks for this long costs the connection, and may do so again on the next one.
const long STALL_MS = 15000;
const long STALL_REST_MS = 120000;

// The symbols whose ticks are left alone for now, so that the account's reports and exits get
// through. It outlives a connection.
class Stalls {
 private:
  string m_symbols[];
  long m_until_ms;

 public:
  Stalls() : m_until_ms(0) {}

  bool Has(const string symbol) const {
    for (int i = 0; i < ArraySize(m_symbols); i++) {
      if (m_symbols[i] == symbol) return SteadyMs() < m_until_ms;
    }
    return false;
  }

  void Add(const string symbol) {
    const int index = SteadyMs() < m_until_ms ? ArraySize(m_symbols) : 0;
    ArrayResize(m_symbols, index + 1);
    m_symbols[index] = symbol;
    m_until_ms = SteadyMs() + STALL_REST_MS;
  }
};

Stalls g_stalls;

// Such a tick is a fault. To go on from it would hold back every true one until its date.
bool IsDatedAhead(const long time_ms) {
  const long latest = (long)MathMax((double)ServerSeconds(), (double)TimeTradeServer());
  return time_ms / SECOND_MS > latest + BAR_SECONDS;
}

long BarOf(const long time_ms) { return time_ms / SECOND_MS / BAR_SECONDS * BAR_SECONDS; }

class PriceStream {
 private:
  string m_symbol;
  int m_digits;
  // Ticks can share a millisecond, so the place is a time and how many of its ticks are sent.
  long m_time_ms;
  long m_sent_then;
  long m_history_bars;
  bool m_selected;
  bool m_ticking;
  int m_bars_found;
  long m_waiting_since_ms;
  long m_behind_since_ms;
  bool m_caught_up;
  long m_looked_ms;
  Pace m_tries;
  SymbolTerms m_terms;

  void SendBars(const MqlRates &bars[], const int count, const long from, const long until) {
    const double point = SymbolInfoDouble(m_symbol, SYMBOL_POINT);
    for (int first = 0; first < count; first += BARS_PER_MESSAGE) {
      string rows = "";
      for (int i = first; i < count && i < first + BARS_PER_MESSAGE; i++) {
        if ((long)bars[i].time < from || (long)bars[i].time >= until) continue;
        rows += ";" + IntegerToString((long)bars[i].time) + Decimal(bars[i].open, m_digits) +
                Decimal(bars[i].high, m_digits) + Decimal(bars[i].low, m_digits) +
                Decimal(bars[i].close, m_digits) + Whole(bars[i].tick_volume) +
                Decimal(bars[i].spread * point, m_digits);
      }
      if (StringLen(rows) > 0) g_link.Send("BARS" + Word(m_symbol) + rows);
    }
  }

  // The terminal fetches history in the background, and meanwhile returns what it has.
  bool SendHistory(const long open_bar) {
    const long missing = (open_bar - BarOf(m_time_ms)) / BAR_SECONDS;
    const int wanted = (int)(missing < m_history_bars ? missing : m_history_bars) + 1;
    MqlRates bars[];
    const int count = CopyRates(m_symbol, PERIOD_M5, (datetime)open_bar, wanted, bars);
    if (count != m_bars_found) m_waiting_since_ms = SteadyMs();
    m_bars_found = count;
    const bool complete = count == wanted && (long)bars[count - 1].time == open_bar;
    if (!complete && SteadyMs() - m_waiting_since_ms < HISTORY_PATIENCE_MS) return false;
    SendBars(bars, count, BarOf(m_time_ms), open_bar);
    m_time_ms = open_bar * SECOND_MS;
    m_sent_then = 0;
    return true;
  }

  bool Begin() {
    if (!m_selected && !SymbolSelect(m_symbol, true)) {
      if (m_bars_found == 0) g_link.Send("NO_SYMBOL" + Word(m_symbol));
      m_bars_found = -1;
      m_caught_up = true;
      return false;
    }
    m_selected = true;
    m_digits = (int)SymbolInfoInteger(m_symbol, SYMBOL_DIGITS);
    MqlTick last;
    if (!SymbolInfoTick(m_symbol, last) || last.time_msc == 0) return false;
    if (IsDatedAhead(last.time_msc)) return false;
    m_terms.Report(m_symbol);
    return last.time_msc - m_time_ms <= TICK_CATCH_UP_MS || SendHistory(BarOf(last.time_msc));
  }

  // The broker's own bar follows the tick that closed ours, for the muscle to compare them.
  void SendClosedBar(const long bar) {
    MqlRates bars[];
    const int count = CopyRates(m_symbol, PERIOD_M5, (datetime)bar, 1, bars);
    SendBars(bars, count, bar, bar + BAR_SECONDS);
  }

  void SendTicks() {
    MqlTick ticks[];
    const int wanted = (int)m_sent_then + TICKS_PER_MESSAGE;
    ResetLastError();
    const long asked_ms = SteadyMs();
    const int count = CopyTicks(m_symbol, ticks, COPY_TICKS_ALL, (ulong)m_time_ms, (uint)wanted);
    // While it synchronises, the terminal may return a part with a hole in it.
    if (count < 0 || GetLastError() == ERR_HISTORY_TIMEOUT) {
      if (SteadyMs() - asked_ms >= STALL_MS) g_stalls.Add(m_symbol);
      m_caught_up = false;
      return;
    }
    long to_skip = m_sent_then;
    long closed_bar = 0;
    string rows = "";
    for (int i = 0; i < count; i++) {
      const long time_ms = ticks[i].time_msc;
      if (time_ms == m_time_ms && to_skip > 0) {
        to_skip--;
      } else if (time_ms >= m_time_ms && !IsDatedAhead(time_ms)) {
        if (m_sent_then > 0 && BarOf(time_ms) != BarOf(m_time_ms)) closed_bar = BarOf(m_time_ms);
        to_skip = 0;
        m_sent_then = time_ms == m_time_ms ? m_sent_then + 1 : 1;
        m_time_ms = time_ms;
        rows += ";" + IntegerToString(time_ms) + Decimal(ticks[i].bid, m_digits) +
                Decimal(ticks[i].ask, m_digits);
      }
    }
    const bool fresh = m_caught_up && count < wanted && SteadyMs() - m_looked_ms < FRESH_MS &&
                       g_broker.OnlineMs() > FRESH_MS;
    m_caught_up = count < wanted;
    m_looked_ms = SteadyMs();
    if (StringLen(rows) > 0) g_link.Send("TICKS" + Word(m_symbol) + Flag(fresh) + rows);
    if (closed_bar != 0) SendClosedBar(closed_bar);
  }

 public:
  // WATCH symbol time sent history_bars.
  void Start(const string &fields[]) {
    m_symbol = FromWord(fields[1]);
    m_time_ms = StringToInteger(fields[2]);
    m_sent_then = StringToInteger(fields[3]);
    m_history_bars = StringToInteger(fields[4]);
    m_selected = false;
    m_ticking = false;
    m_caught_up = false;
    m_bars_found = 0;
    m_waiting_since_ms = SteadyMs();
    m_behind_since_ms = SteadyMs();
    m_looked_ms = 0;
    m_tries.Hurry();
    m_terms.Reset();
  }

  // True if the muscle has every price so far, or has waited long enough for them.
  bool Pump() {
    if (g_stalls.Has(m_symbol)) return true;
    if (m_caught_up) m_behind_since_ms = SteadyMs();
    if (!m_ticking && m_tries.Allows(SECOND_MS)) m_ticking = Begin();
    if (m_ticking && g_link.IsBusy()) {
      m_caught_up = false;
    } else if (m_ticking) {
      m_terms.Report(m_symbol);
      SendTicks();
    }
    return m_caught_up || SteadyMs() - m_behind_since_ms > CATCH_UP_PATIENCE_MS;
  }
};

PriceStream g_streams[];

void WatchSymbol(const string &fields[]) {
  const int index = ArraySize(g_streams);
  ArrayResize(g_streams, index + 1);
  g_streams[index].Start(fields);
}

bool PumpPrices() {
  bool caught_up = true;
  for (int i = 0; i < ArraySize(g_streams); i++) {
    if (!g_streams[i].Pump()) caught_up = false;
  }
  return caught_up;
}
