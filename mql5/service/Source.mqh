// One symbol's history and then its ticks, from exactly where the muscle's record ends.

#include "Outbox.mqh"
#include "Place.mqh"

// A longer absence is made up for with bars.
const long TICK_CATCH_UP_MS = 3600000;
const int TICKS_PER_MESSAGE = 2000;
const int BARS_PER_MESSAGE = 1000;
// History that has stopped growing for this long is all there is.
const long HISTORY_PATIENCE_MS = 20000;
// The terminal goes on loading after a call has timed out, so the next one may well be quick.
const int SETBACKS_FORGIVEN = 1;
const long REST_MS_MAX = 1800000;

string BarRow(const string symbol, const MqlRates &bar) {
  const int digits = (int)SymbolInfoInteger(symbol, SYMBOL_DIGITS);
  return ";" + IntegerToString((long)bar.time) + Decimal(bar.open, digits) +
         Decimal(bar.high, digits) + Decimal(bar.low, digits) + Decimal(bar.close, digits) +
         Whole(bar.tick_volume) +
         Decimal(bar.spread * SymbolInfoDouble(symbol, SYMBOL_POINT), digits);
}

// Past the terminal's limit, a call gives nothing at all.
int BarsAllowed(const long needed) {
  const long limit = TerminalInfoInteger(TERMINAL_MAXBARS);
  return (int)(needed < limit ? needed : limit);
}

enum Urgency { URGENCY_NONE, URGENCY_IN_TURN, URGENCY_BEGUN, URGENCY_HELD };

class Source {
 private:
  string m_symbol;
  int m_digits;
  // The epoch and the stream's number, with which each answer starts. Empty if nobody asks.
  string m_address;
  Place m_place;
  long m_history_bars;
  int m_bars_found;
  long m_waiting_since_ms;
  bool m_ticking;
  bool m_caught_up;
  long m_looked_ms;
  MqlTick m_quote;
  long m_closed_bar;
  long m_next_comparison_ms;
  bool m_held;
  // These outlive an epoch, as the terminal's own caches do.
  bool m_begun;
  bool m_warm;
  int m_setbacks;
  long m_due_ms;

  // `since_ms` is the steady time after which these prices came, if that is known.
  void Answer(const string kind, const Place &from, const long since_ms, const string rows) {
    g_outbox.Add(kind + m_address + PlaceFields(from) + PlaceFields(m_place) + Flag(m_caught_up) +
                 Whole(since_ms) + rows);
  }

  void AnswerBars(const string rows, const long until_seconds) {
    Place from;
    from = m_place;
    SetPlace(m_place, until_seconds * SECOND_MS, 0);
    Answer("HISTORY", from, 0, rows);
  }

  // A symbol that keeps blocking rests longer each time, so that the others get their turns.
  void NoteCall(const long asked_ms, const bool has_failed) {
    const long took_ms = SteadyMs() - asked_ms;
    m_setbacks = has_failed || took_ms >= STALL_MS ? m_setbacks + 1 : 0;
    m_due_ms = m_setbacks > 0 ? SteadyMs() + SECOND_MS : 0;
    if (m_setbacks <= SETBACKS_FORGIVEN) return;
    m_due_ms += took_ms * m_setbacks < REST_MS_MAX ? took_ms * m_setbacks : REST_MS_MAX;
  }

  // The bar that is open now if history is needed up to it, and otherwise 0.
  long HistoryEnd() const {
    MqlTick quote;
    if (m_ticking || !ReadQuote(m_symbol, quote)) return 0;
    return quote.time_msc - m_place.time_ms > TICK_CATCH_UP_MS ? BarOf(quote.time_msc) : 0;
  }

  // The terminal fetches history in the background, and meanwhile returns what it has.
  void FetchHistory(const long open_bar) {
    const long first_bar = BarOf(m_place.time_ms);
    const long missing = (open_bar - first_bar) / BAR_SECONDS;
    const int wanted = BarsAllowed((missing < m_history_bars ? missing : m_history_bars) + 1);
    MqlRates bars[];
    const long asked_ms = SteadyMs();
    const int count = CopyRates(m_symbol, PERIOD_M5, (datetime)open_bar, wanted, bars);
    NoteCall(asked_ms, false);
    if (count != m_bars_found) m_waiting_since_ms = SteadyMs();
    m_bars_found = count;
    const bool complete = count > 0 && count == wanted && (long)bars[count - 1].time == open_bar;
    if (!complete && SteadyMs() - m_waiting_since_ms < HISTORY_PATIENCE_MS) {
      if (m_due_ms == 0) m_due_ms = SteadyMs() + SECOND_MS;
      return;
    }
    string rows = "";
    int row_count = 0;
    for (int i = 0; i < count; i++) {
      if ((long)bars[i].time < first_bar || (long)bars[i].time >= open_bar) continue;
      rows += BarRow(m_symbol, bars[i]);
      row_count++;
      if (row_count % BARS_PER_MESSAGE != 0) continue;
      AnswerBars(rows, (long)bars[i].time + BAR_SECONDS);
      rows = "";
    }
    AnswerBars(rows, open_bar);
    m_ticking = true;
    m_setbacks = 0;
    m_due_ms = 0;
  }

  // The broker's own bar follows the tick that closed ours, for the muscle to compare them.
  // That is not worth stalling for every five minutes.
  void FetchClosedBar() {
    const long bar = m_closed_bar;
    const long asked_ms = SteadyMs();
    m_closed_bar = 0;
    if (asked_ms < m_next_comparison_ms) return;
    MqlRates bars[];
    const int count = CopyRates(m_symbol, PERIOD_M5, (datetime)bar, 1, bars);
    if (SteadyMs() - asked_ms >= STALL_MS) m_next_comparison_ms = SteadyMs() + REST_MS_MAX;
    if (count == 1 && (long)bars[0].time == bar) {
      Answer("BAR", m_place, 0, BarRow(m_symbol, bars[0]));
    }
  }

  string PassTicks(const MqlTick &ticks[], const int count) {
    long to_skip = m_place.sent;
    string rows = "";
    for (int i = 0; i < count; i++) {
      const long time_ms = ticks[i].time_msc;
      if (time_ms == m_place.time_ms && to_skip > 0) {
        to_skip--;
      } else if (time_ms >= m_place.time_ms && !IsDatedAhead(time_ms)) {
        const long bar = BarOf(m_place.time_ms);
        if (m_place.sent > 0 && BarOf(time_ms) != bar) m_closed_bar = bar;
        to_skip = 0;
        PassTick(m_place, time_ms);
        rows += TickRow(ticks[i], m_digits);
      }
    }
    return rows;
  }

  // True if more ticks are waiting.
  bool FetchTicks() {
    MqlTick ticks[];
    const int wanted = (int)m_place.sent + TICKS_PER_MESSAGE;
    const long asked_ms = SteadyMs();
    ResetLastError();
    const int count =
        CopyTicks(m_symbol, ticks, COPY_TICKS_ALL, (ulong)m_place.time_ms, (uint)wanted);
    // While it synchronises, the terminal may return a part with a hole in it.
    const bool has_failed = count < 0 || GetLastError() == ERR_HISTORY_TIMEOUT;
    NoteCall(asked_ms, has_failed);
    m_warm = m_setbacks == 0;
    const bool was_caught_up = m_caught_up;
    m_caught_up = !has_failed && count < wanted;
    if (has_failed) return false;
    m_ticking = true;
    Place from;
    from = m_place;
    const string rows = PassTicks(ticks, count);
    if (StringLen(rows) > 0 || m_caught_up != was_caught_up) {
      Answer("TICKS", from, was_caught_up && m_caught_up ? m_looked_ms : 0, rows);
    }
    m_looked_ms = asked_ms;
    return !m_caught_up && StringLen(rows) > 0;
  }

  // A tick can repeat the last one exactly, and then shows only in the history.
  bool MayHaveTicks() {
    MqlTick quote;
    if (!ReadQuote(m_symbol, quote)) quote = m_quote;
    const bool has_moved = quote.bid != m_quote.bid || quote.ask != m_quote.ask;
    m_quote = quote;
    return has_moved || !m_caught_up || IsAhead(quote.time_msc, m_place) ||
           SteadyMs() - m_looked_ms >= SECOND_MS;
  }

 public:
  void Name(const string symbol) {
    m_symbol = symbol;
    m_address = "";
    m_next_comparison_ms = 0;
    m_held = false;
    m_begun = false;
    m_warm = false;
    m_setbacks = 0;
    m_due_ms = 0;
  }

  bool IsNamed(const string symbol) const { return m_symbol == symbol; }

  bool IsListed() const { return StringLen(m_address) > 0; }

  void Unlist() { m_address = ""; }

  // WATCH number symbol time_ms sent history_bars.
  void List(const long epoch, const string &fields[]) {
    m_address = Whole(epoch) + " " + fields[1];
    m_digits = (int)SymbolInfoInteger(m_symbol, SYMBOL_DIGITS);
    ReadPlace(m_place, fields, 3);
    m_history_bars = StringToInteger(fields[5]);
    m_bars_found = 0;
    m_waiting_since_ms = SteadyMs();
    m_ticking = false;
    m_caught_up = false;
    m_looked_ms = 0;
    m_closed_bar = 0;
    ZeroMemory(m_quote);
    LookAtPositions();
  }

  void LookAtPositions() { m_held = IsListed() && g_holdings.Include(m_symbol); }

  bool HasPosition() const { return m_held; }

  // Its next call is expected to be quick.
  bool IsWarm() const { return IsListed() && m_warm && HistoryEnd() == 0; }

  // Among those that are not warm.
  Urgency HowUrgent() const {
    if (!IsListed() || SteadyMs() < m_due_ms || IsWarm()) return URGENCY_NONE;
    if (m_held) return URGENCY_HELD;
    return m_begun && m_setbacks <= SETBACKS_FORGIVEN ? URGENCY_BEGUN : URGENCY_IN_TURN;
  }

  // Makes one call at most. True if it has another to make at once.
  bool Serve() {
    m_begun = true;
    const long open_bar = HistoryEnd();
    if (open_bar != 0) {
      FetchHistory(open_bar);
      return m_ticking;
    }
    if (m_closed_bar != 0) {
      FetchClosedBar();
      return true;
    }
    const bool has_news = MayHaveTicks();
    return ((has_news || !m_warm) && FetchTicks()) || m_closed_bar != 0;
  }
};
