// The closed bars of the terminal's own charts, for strategies that need a long history.

#include "Source.mqh"

// From an hour on, a timeframe's number is not its minutes.
ENUM_TIMEFRAMES TimeframeOf(const long minutes) {
  if (minutes == 15) return PERIOD_M15;
  if (minutes == 30) return PERIOD_M30;
  if (minutes == 60) return PERIOD_H1;
  if (minutes == 240) return PERIOD_H4;
  return minutes == 1440 ? PERIOD_D1 : PERIOD_M5;
}

class ChartSource {
 private:
  long m_ticket;
  string m_symbol;
  long m_minutes;
  long m_bars;
  bool m_is_listed;
  bool m_is_answered;
  int m_bars_found;
  // 0 until the first call has returned.
  long m_waiting_since_ms;
  long m_due_ms;

 public:
  // CHART ticket symbol minutes bars.
  void Start(const string &fields[]) {
    m_ticket = StringToInteger(fields[1]);
    m_symbol = FromWord(fields[2]);
    m_minutes = StringToInteger(fields[3]);
    m_bars = StringToInteger(fields[4]);
    m_is_answered = false;
    m_bars_found = 0;
    m_waiting_since_ms = 0;
    m_due_ms = 0;
  }

  long Ticket() const { return m_ticket; }

  void SetListed(const bool is_listed) { m_is_listed = is_listed; }

  bool IsDue() const { return m_is_listed && !m_is_answered && SteadyMs() >= m_due_ms; }

  // The terminal builds a chart in the background, and meanwhile returns what it has.
  void Fetch() {
    m_due_ms = SteadyMs() + SECOND_MS;
    MqlTick quote;
    if (!ReadQuote(m_symbol, quote)) return;
    const long quoted = quote.time_msc / SECOND_MS;
    const int wanted = BarsAllowed(m_bars + 1);
    MqlRates bars[];
    const int count = CopyRates(m_symbol, TimeframeOf(m_minutes), (datetime)quoted, wanted, bars);
    if (m_waiting_since_ms == 0 || count != m_bars_found) m_waiting_since_ms = SteadyMs();
    m_bars_found = count;
    const bool complete =
        count > 0 && count == wanted && (long)bars[count - 1].time + m_minutes * 60 > quoted;
    if (!complete && SteadyMs() - m_waiting_since_ms < HISTORY_PATIENCE_MS) return;
    string answer = "CHART" + Whole(m_ticket);
    // Only a later bar proves that one is whole, so the newest never goes.
    for (int i = 0; i < count - 1; i++) answer += BarRow(m_symbol, bars[i]);
    g_outbox.Add(answer);
    m_is_answered = true;
  }
};

class ChartSources {
 private:
  ChartSource m_sources[];
  int m_next;
  int m_found;

  // Requests list the charts in much the same order, so the search starts at the last one found.
  int Find(const long ticket) const {
    const int count = ArraySize(m_sources);
    for (int i = 0; i < count; i++) {
      if (m_sources[(m_found + i) % count].Ticket() == ticket) return (m_found + i) % count;
    }
    return count;
  }

 public:
  ChartSources() : m_next(0), m_found(0) {}

  // Answers that wait are dropped at the end of an epoch, so all that is still listed starts anew.
  void Clear() { ArrayResize(m_sources, 0); }

  void Unlist() {
    for (int i = 0; i < ArraySize(m_sources); i++) m_sources[i].SetListed(false);
  }

  void List(const string &fields[]) {
    const long ticket = StringToInteger(fields[1]);
    const int index = Find(ticket);
    m_found = index;
    if (index == ArraySize(m_sources)) {
      ArrayResize(m_sources, index + 1, 64);
      m_sources[index].Start(fields);
    }
    m_sources[index].SetListed(true);
  }

  // Makes one call at most, for each in turn. False if none is due.
  bool ServeOne() {
    const int count = ArraySize(m_sources);
    for (int i = 0; i < count; i++) {
      const int index = (m_next + i) % count;
      if (!m_sources[index].IsDue()) continue;
      m_next = index + 1;
      m_sources[index].Fetch();
      return true;
    }
    return false;
  }
};

ChartSources g_chart_sources;
