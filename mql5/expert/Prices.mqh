// Each watched symbol's prices, on their way from the service to the muscle. This side keeps the
// place that the muscle has come to, so no restart of the service can repeat or reorder a tick.

#include "Account.mqh"
#include "Mailbox.mqh"
#include "Place.mqh"
#include "Terms.mqh"

// Ticks found within this of the last look have only just happened.
const long FRESH_MS = 30000;
// No symbol may hold up the account's reports for longer than this.
const long CATCH_UP_PATIENCE_MS = 60000;
// kind epoch number, the places before and after, caught_up and since_ms.
const int PRICE_ANSWER_FIELDS = 9;

class PriceStream {
 private:
  string m_symbol;
  Place m_place;
  long m_history_bars;
  bool m_selected;
  bool m_missing;
  // Its terms have gone, so the service may be asked for its prices.
  bool m_listed;
  bool m_caught_up;
  // Nothing old is left to lose, so the latest quote may stand in for ticks that are late.
  bool m_live;
  bool m_standing_in;
  long m_behind_since_ms;
  long m_served_ms;
  long m_late_since_ms;
  long m_looked_ms;
  Pace m_tries;
  SymbolTerms m_terms;

  void SendTicks(const string rows, const long since_ms) {
    const bool fresh =
        since_ms != 0 && SteadyMs() - since_ms < FRESH_MS && g_broker.OnlineMs() > FRESH_MS;
    if (StringLen(rows) > 0) g_link.Send("TICKS" + Word(m_symbol) + Flag(fresh) + rows);
  }

  // Without the ticks that a quote has overtaken.
  string Unsent(const string rows, const Place &from) const {
    if (!IsBefore(from, m_place)) return rows;
    Place place;
    place = from;
    string ticks[];
    string unsent = "";
    const int count = StringSplit(rows, ';', ticks);
    for (int i = 0; i < count; i++) {
      const int end = StringFind(ticks[i], " ");
      if (end <= 0) continue;
      PassTick(place, StringToInteger(StringSubstr(ticks[i], 0, end)));
      if (IsBefore(m_place, place)) unsent += ";" + ticks[i];
    }
    return unsent;
  }

  void Begin() {
    if (!m_selected && !SymbolSelect(m_symbol, true)) {
      if (!m_missing) g_link.Send("NO_SYMBOL" + Word(m_symbol));
      m_missing = true;
      m_caught_up = true;
      return;
    }
    m_selected = true;
    MqlTick quote;
    m_listed = ReadQuote(m_symbol, quote);
    m_live = ServerSeconds() - m_place.time_ms / SECOND_MS <= FRESH_MS / SECOND_MS;
  }

  // A position's prices matter more than the history that they would cut off.
  bool MayStandIn(const bool has_service) {
    if (m_live) return true;
    const bool has_waited = !has_service || SteadyMs() - m_served_ms > CATCH_UP_PATIENCE_MS;
    return has_waited && m_tries.Allows(SECOND_MS) && g_holdings.Include(m_symbol);
  }

  // Whatever keeps the service from a quote, be it a stall, a full disk or its absence.
  void StandIn(const bool has_service) {
    const long looked_ms = m_looked_ms;
    m_looked_ms = SteadyMs();
    MqlTick quote;
    if (!ReadQuote(m_symbol, quote) || !IsAhead(quote.time_msc, m_place)) return;
    if (m_late_since_ms == 0) m_late_since_ms = SteadyMs();
    if (SteadyMs() - m_late_since_ms < STALL_MS || !MayStandIn(has_service)) return;
    const int digits = (int)SymbolInfoInteger(m_symbol, SYMBOL_DIGITS);
    SendTicks(TickRow(quote, digits), m_standing_in ? looked_ms : 0);
    // Nothing says which of its millisecond's ticks this was, so all of them count as sent.
    SetPlace(m_place, quote.time_msc + 1, 0);
    m_standing_in = true;
    m_live = true;
    m_caught_up = true;
  }

 public:
  // WATCH symbol time sent history_bars.
  void Start(const string &fields[]) {
    m_symbol = FromWord(fields[1]);
    ReadPlace(m_place, fields, 2);
    m_history_bars = StringToInteger(fields[4]);
    m_selected = false;
    m_missing = false;
    m_terms.Reset();
    FallBehind();
  }

  void FallBehind() {
    m_listed = false;
    m_caught_up = false;
    m_live = false;
    m_behind_since_ms = SteadyMs();
    m_served_ms = SteadyMs();
    m_looked_ms = 0;
    m_tries.Hurry();
    ExcuseService();
  }

  void ExcuseService() {
    m_late_since_ms = 0;
    m_standing_in = false;
  }

  bool IsNamed(const string symbol) const { return m_symbol == symbol; }

  bool IsListed() const { return m_listed; }

  // The muscle has every price so far, or has waited long enough for them.
  bool IsSettled() const {
    return m_caught_up || SteadyMs() - m_behind_since_ms > CATCH_UP_PATIENCE_MS;
  }

  string RequestFields() const {
    return Word(m_symbol) + PlaceFields(m_place) + Whole(m_history_bars);
  }

  // False if something before it was lost.
  bool Take(const string &fields[], const string rows) {
    Place from;
    Place until;
    ReadPlace(from, fields, 3);
    ReadPlace(until, fields, 5);
    if (IsBefore(m_place, from)) return false;
    const bool is_in_order = fields[0] == "BAR" ? BarOf(from.time_ms) == BarOf(m_place.time_ms)
                                                : !IsBefore(from, m_place);
    if (fields[0] == "TICKS") SendTicks(Unsent(rows, from), StringToInteger(fields[8]));
    else if (is_in_order && StringLen(rows) > 0) g_link.Send("BARS" + Word(m_symbol) + rows);
    const bool has_moved = IsBefore(m_place, until);
    const bool has_caught_up = fields[0] == "TICKS" && fields[7] == "1";
    if (has_moved) m_place = until;
    if (has_moved || has_caught_up) {
      m_served_ms = SteadyMs();
      ExcuseService();
    }
    m_caught_up = m_caught_up || has_caught_up;
    m_live = m_live || has_caught_up;
    return true;
  }

  void TendTerms() {
    if (!m_listed && m_tries.Allows(SECOND_MS)) Begin();
    if (!m_listed) return;
    // Somebody has hidden it, and so it has neither prices nor terms.
    if (SymbolInfoInteger(m_symbol, SYMBOL_SELECT) == 0) {
      if (m_tries.Allows(SECOND_MS)) SymbolSelect(m_symbol, true);
      return;
    }
    m_terms.Report(m_symbol);
  }

  void TendQuote(const bool has_service) {
    if (!m_listed || SymbolInfoInteger(m_symbol, SYMBOL_SELECT) == 0) return;
    if (g_link.IsBusy()) ExcuseService();
    else StandIn(has_service);
  }
};

class Prices {
 private:
  PriceStream m_streams[];
  // Changes whenever the service must drop what it is doing.
  long m_generation;
  int m_next_terms;
  int m_next_quote;

 public:
  Prices() : m_generation(0), m_next_terms(0), m_next_quote(0) {}

  long Generation() const { return m_generation; }

  int ListedCount() const {
    int count = 0;
    for (int i = 0; i < ArraySize(m_streams); i++) {
      if (m_streams[i].IsListed()) count++;
    }
    return count;
  }

  // Its place among the streams, which it keeps for as long as the connection lasts, or -1.
  int Find(const string symbol) const {
    int index = ArraySize(m_streams) - 1;
    while (index >= 0 && !m_streams[index].IsNamed(symbol)) index--;
    return index;
  }

  bool IsListed(const int index) const { return index >= 0 && m_streams[index].IsListed(); }

  // Call it for as long as the broker is away. What is missed meanwhile is history.
  void FallBehind() {
    if (ListedCount() > 0) m_generation++;
    for (int i = 0; i < ArraySize(m_streams); i++) m_streams[i].FallBehind();
    m_next_terms = 0;
    m_next_quote = 0;
  }

  void Clear() {
    FallBehind();
    ArrayResize(m_streams, 0);
  }

  void Watch(const string &fields[]) {
    int index = Find(FromWord(fields[1]));
    if (index >= 0) {
      m_generation++;
    } else {
      index = ArraySize(m_streams);
      ArrayResize(m_streams, index + 1, 64);
    }
    m_streams[index].Start(fields);
  }

  string RequestLines() const {
    string lines = "";
    for (int i = 0; i < ArraySize(m_streams); i++) {
      if (m_streams[i].IsListed()) lines += "\nWATCH" + Whole(i) + m_streams[i].RequestFields();
    }
    return lines;
  }

  bool Take(const string &fields[], const string rows) {
    const long index = StringToInteger(fields[2]);
    return index >= 0 && index < ArraySize(m_streams) && m_streams[(int)index].Take(fields, rows);
  }

  // Each pass goes on from where the last event's time ran out. That over the terms can take many
  // seconds, so the quotes have their own.
  void Tend(const bool has_service) {
    const int count = ArraySize(m_streams);
    Budget for_terms;
    for (; m_next_terms < count && !for_terms.IsSpent(); m_next_terms++) {
      m_streams[m_next_terms].TendTerms();
    }
    if (m_next_terms == count) m_next_terms = 0;
    Budget for_quotes;
    for (; m_next_quote < count && !for_quotes.IsSpent(); m_next_quote++) {
      m_streams[m_next_quote].TendQuote(has_service);
    }
    if (m_next_quote == count) m_next_quote = 0;
  }

  bool IsBetweenPasses() const { return m_next_terms == 0; }

  bool AreSettled() const {
    for (int i = 0; i < ArraySize(m_streams); i++) {
      if (!m_streams[i].IsSettled()) return false;
    }
    return true;
  }
};

Prices g_prices;
