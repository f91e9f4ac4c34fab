// How far a symbol's prices have been passed on.

#include "Clock.mqh"
#include "Text.mqh"

const long BAR_SECONDS = 300;

long BarOf(const long time_ms) { return time_ms / SECOND_MS / BAR_SECONDS * BAR_SECONDS; }

// Such a tick is a fault. To go on from it would hold back every true one until its date.
bool IsDatedAhead(const long time_ms) {
  const long latest = (long)MathMax((double)ServerSeconds(), (double)TimeTradeServer());
  return time_ms / SECOND_MS > latest + BAR_SECONDS;
}

bool ReadQuote(const string symbol, MqlTick &quote) {
  return SymbolInfoTick(symbol, quote) && quote.time_msc != 0 && !IsDatedAhead(quote.time_msc);
}

string TickRow(const MqlTick &tick, const int digits) {
  return ";" + IntegerToString(tick.time_msc) + Decimal(tick.bid, digits) +
         Decimal(tick.ask, digits);
}

// Ticks can share a millisecond, so a place is a time and how many of its ticks are sent.
struct Place {
  long time_ms;
  long sent;
};

void SetPlace(Place &place, const long time_ms, const long sent) {
  place.time_ms = time_ms;
  place.sent = sent;
}

void ReadPlace(Place &place, const string &fields[], const int first) {
  SetPlace(place, StringToInteger(fields[first]), StringToInteger(fields[first + 1]));
}

string PlaceFields(const Place &place) { return Whole(place.time_ms) + Whole(place.sent); }

void PassTick(Place &place, const long time_ms) {
  SetPlace(place, time_ms, time_ms == place.time_ms ? place.sent + 1 : 1);
}

bool IsBefore(const Place &one, const Place &other) {
  return one.time_ms < other.time_ms || (one.time_ms == other.time_ms && one.sent < other.sent);
}

// Whether none of the ticks of that millisecond has been passed.
bool IsAhead(const long time_ms, const Place &place) {
  return time_ms > place.time_ms || (time_ms == place.time_ms && place.sent == 0);
}

const long HOLDINGS_LOOK_MS = 500;

// Listed once for all who ask, since hundreds of symbols may each look among hundreds of positions.
class Holdings {
 private:
  string m_symbols;
  Pace m_looks;

 public:
  Holdings() : m_symbols("") {}

  bool Include(const string symbol) {
    if (m_looks.Allows(HOLDINGS_LOOK_MS)) {
      m_symbols = "\n";
      for (int i = PositionsTotal() - 1; i >= 0; i--) {
        if (PositionGetTicket(i) != 0) m_symbols += PositionGetString(POSITION_SYMBOL) + "\n";
      }
    }
    return StringFind(m_symbols, "\n" + symbol + "\n") >= 0;
  }
};

Holdings g_holdings;
