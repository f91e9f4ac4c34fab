// The guard's own trading: cancelling orders, closing positions, putting lost stops back and
// lifting targets.

#include "Cutoffs.mqh"
#include "Requests.mqh"

// The magic numbers of the guard's exits, which tell the muscle why a position closed.
const long MAGIC_KILL = 7242001;
const long MAGIC_PANIC = 7242002;
const long MAGIC_NO_STOP = 7242003;

// Of the selected order: it is the guard's, or a close of the muscle's, or names a position other
// than its own. A terminal need not name the position before the order has filled.
bool IsExitOnItsWay(const ulong order) {
  const long magic = OrderGetInteger(ORDER_MAGIC);
  const ulong position = (ulong)OrderGetInteger(ORDER_POSITION_ID);
  if (magic >= MAGIC_KILL && magic <= MAGIC_NO_STOP) return true;
  Intent intent;
  if (g_intents.Find(magic, intent) && intent.verb == "CLOSE") return true;
  return position != 0 && position != order;
}

const long SWEEP_PAUSE_MS_MAX = 30000;
// Firms count requests, so what is left after this many waits for the next quote.
const int PARTIAL_FILLS_MAX = 20;
// A target comes off this long before a ban on closing, as it does when the muscle is there.
const long TARGET_LIFT_SECONDS = 60;

enum Reach { REACH_OUR_ORDERS, REACH_OUR_POSITIONS, REACH_EVERYTHING };

class Sweep {
 private:
  Reach m_reach;
  long m_pause_ms;
  long m_next_ms;
  long m_last_quote_seconds;
  int m_left;
  double m_volume;

  // Firms count requests, so a symbol is tried again only once it has been quoted again.
  bool IsWorthTrying(const string symbol) {
    m_left++;
    return SymbolInfoInteger(symbol, SYMBOL_TIME) > m_last_quote_seconds;
  }

  void CloseSelected(const long magic) {
    const long identifier = PositionGetInteger(POSITION_IDENTIFIER);
    const double largest = SymbolInfoDouble(PositionGetString(POSITION_SYMBOL), SYMBOL_VOLUME_MAX);
    double left = PositionGetDouble(POSITION_VOLUME);
    MqlTradeRequest request;
    MqlTradeResult result;
    int partial_fills = 0;
    while (partial_fills < PARTIAL_FILLS_MAX) {
      PrepareClose(request, largest > 0 ? MathMin(left, largest) : left);
      Submit(request, magic, result);
      const bool is_partial = result.retcode == TRADE_RETCODE_DONE_PARTIAL;
      if (!is_partial && result.retcode != TRADE_RETCODE_DONE) return;
      if (is_partial) partial_fills++;
      left = NormalizeDouble(left - (is_partial ? result.volume : request.volume), 8);
      if (left <= 0 || !SelectPosition(identifier)) return;
      // The reply may lack the volume, and the position may lag the reply.
      left = MathMin(left, PositionGetDouble(POSITION_VOLUME));
    }
  }

  // A target that fills in a ban on closing is a breach. The muscle puts it back.
  bool HasBannedTarget() const {
    return PositionGetDouble(POSITION_TP) > 0 &&
           g_cutoffs.BansClosing(PositionGetString(POSITION_SYMBOL), TARGET_LIFT_SECONDS);
  }

  void ProtectSelected() {
    Intent entry;
    const bool has_lost_stop = PositionGetDouble(POSITION_SL) <= 0 && g_intents.FindEntry(entry);
    const string symbol = PositionGetString(POSITION_SYMBOL);
    if (!(has_lost_stop || HasBannedTarget()) || !IsWorthTrying(symbol)) return;
    const double stop = has_lost_stop ? entry.stop : PositionGetDouble(POSITION_SL);
    const double price = SymbolInfoDouble(symbol, IsLong() ? SYMBOL_BID : SYMBOL_ASK);
    if (has_lost_stop && Gain(IsLong(), stop, price) <= 0) {
      CloseSelected(MAGIC_NO_STOP);
      return;
    }
    MqlTradeRequest request;
    MqlTradeResult result;
    PrepareLevels(request, stop, HasBannedTarget() ? 0.0 : PositionGetDouble(POSITION_TP));
    Submit(request, MAGIC_NO_STOP, result);
  }

  // Tickets are listed first, because the terminal's lists shift as entries leave them.
  void CancelOrders() {
    ulong tickets[];
    ArrayResize(tickets, OrdersTotal());
    for (int i = 0; i < ArraySize(tickets); i++) tickets[i] = OrderGetTicket(i);
    for (int i = 0; i < ArraySize(tickets); i++) {
      if (!OrderSelect(tickets[i])) continue;
      if (m_reach != REACH_EVERYTHING && !IsOurMagic(OrderGetInteger(ORDER_MAGIC))) continue;
      if (IsExitOnItsWay(tickets[i])) continue;
      if (!IsWorthTrying(OrderGetString(ORDER_SYMBOL))) continue;
      MqlTradeRequest request;
      MqlTradeResult result;
      PrepareCancel(request, tickets[i]);
      Submit(request, m_reach == REACH_EVERYTHING ? MAGIC_KILL : MAGIC_PANIC, result);
    }
  }

  // Only the kill level outranks the firm's ban on closing.
  bool Reaches(const string symbol) const {
    if (m_reach == REACH_EVERYTHING) return true;
    if (g_cutoffs.BansClosing(symbol, 0)) return false;
    return m_reach == REACH_OUR_POSITIONS || g_cutoffs.IsDue(symbol);
  }

  void VisitPositions() {
    ulong tickets[];
    ArrayResize(tickets, PositionsTotal());
    for (int i = 0; i < ArraySize(tickets); i++) tickets[i] = PositionGetTicket(i);
    for (int i = 0; i < ArraySize(tickets); i++) {
      if (!PositionSelectByTicket(tickets[i])) continue;
      if (m_reach != REACH_EVERYTHING && !IsOurPosition()) continue;
      const string symbol = PositionGetString(POSITION_SYMBOL);
      if (!Reaches(symbol)) {
        ProtectSelected();
      } else if (IsWorthTrying(symbol)) {
        CloseSelected(m_reach == REACH_EVERYTHING ? MAGIC_KILL : MAGIC_PANIC);
        const bool is_left = m_reach != REACH_EVERYTHING && PositionSelectByTicket(tickets[i]);
        if (is_left && HasBannedTarget()) ProtectSelected();
      }
    }
  }

 public:
  Sweep() : m_reach(REACH_OUR_ORDERS), m_left(0), m_volume(0) { Rest(); }

  void Rest() {
    m_pause_ms = SECOND_MS;
    m_next_ms = 0;
    m_last_quote_seconds = -1;
  }

  // Call it on every timer for as long as the reach applies. Failures space the attempts out.
  void Run(const Reach reach) {
    const double volume = OpenVolume();
    // A close that was answered with "placed" and has now filled, in part or whole, was no failure.
    if (reach != m_reach || volume < m_volume) Rest();
    m_reach = reach;
    m_volume = volume;
    if (SteadyMs() < m_next_ms) return;
    const long quote_seconds = (long)TimeCurrent();
    m_left = 0;
    CancelOrders();
    VisitPositions();
    if (m_left == 0) Rest();
    else m_last_quote_seconds = quote_seconds;
    m_next_ms = SteadyMs() + m_pause_ms;
    if (m_left > 0 && m_pause_ms < SWEEP_PAUSE_MS_MAX) m_pause_ms *= 2;
  }
};
