// The muscle's orders. Each is checked, written down and sent once; a repeat gets the same answer.

#include "Guard.mqh"
#include "Link.mqh"

// Our own return codes, for an order that never left the terminal.
const long NOT_READY = 9001;
const long NOT_ACTIVE = 9002;
const long NOT_RECORDED = 9003;
const long GUARD_FORBIDS = 9004;

// The price may have worsened by this share of the distance to the stop. Risk rises by as much.
const double ENTRY_SLIPPAGE = 0.05;

// ORDER id expires symbol verb, and then up to six values.
const int ORDER_FIELDS_MIN = 6;

// Firms forbid hedging, whoever holds the other side. On a netting account an entry would also
// merge with a position on its own side, and replace that one's stop.
bool IsInTheWay(const string symbol, const bool buy) {
  for (int i = PositionsTotal() - 1; i >= 0; i--) {
    if (PositionGetTicket(i) == 0 || PositionGetString(POSITION_SYMBOL) != symbol) continue;
    if (IsLong() != buy || !IsHedgingAccount()) return true;
  }
  for (int i = OrdersTotal() - 1; i >= 0; i--) {
    const ulong order = OrderGetTicket(i);
    if (order == 0 || OrderGetString(ORDER_SYMBOL) != symbol || IsExitOnItsWay(order)) continue;
    if (OrderGetInteger(ORDER_TYPE) == (buy ? ORDER_TYPE_SELL : ORDER_TYPE_BUY)) return true;
  }
  return false;
}

// volume price stop spread_max target limit.
// Market execution ignores `deviation`, so the price is checked here as well.
long PrepareEntry(const string &fields[], MqlTradeRequest &request) {
  if (ArraySize(fields) != 11) return TRADE_RETCODE_INVALID;
  const string symbol = FromWord(fields[3]);
  const bool buy = fields[4] == "BUY";
  const double decided_at = StringToDouble(fields[6]);
  const double stop = StringToDouble(fields[7]);
  const double spread_max = StringToDouble(fields[8]);
  const double limit = StringToDouble(fields[10]);
  const double risk = Gain(buy, stop, decided_at);
  if (stop <= 0 || risk <= 0) return TRADE_RETCODE_INVALID_STOPS;
  if (IsInTheWay(symbol, buy)) return TRADE_RETCODE_HEDGE_PROHIBITED;
  PrepareDeal(request, symbol, buy, StringToDouble(fields[5]));
  if (request.price <= 0) return TRADE_RETCODE_PRICE_OFF;
  double leeway = risk * ENTRY_SLIPPAGE - Gain(buy, decided_at, request.price);
  if (limit > 0) leeway = MathMin(leeway, Gain(buy, request.price, limit));
  const double spread =
      Gain(true, SymbolInfoDouble(symbol, SYMBOL_BID), SymbolInfoDouble(symbol, SYMBOL_ASK));
  if (leeway < 0 || (spread_max > 0 && spread > spread_max)) return TRADE_RETCODE_PRICE_CHANGED;
  request.sl = stop;
  request.tp = StringToDouble(fields[9]);
  request.deviation = InPoints(symbol, leeway);
  return 0;
}

// Of the selected position, whose stop a person may have tightened since the muscle last saw it.
void PrepareMove(const double asked_stop, const string asked_target, MqlTradeRequest &request) {
  const double standing = PositionGetDouble(POSITION_SL);
  const bool tightens = standing <= 0 || Gain(IsLong(), standing, asked_stop) > 0;
  double target = PositionGetDouble(POSITION_TP);
  if (asked_target != "KEEP") target = StringToDouble(asked_target);
  // The broker would refuse the stop along with it.
  if (tightens && !TakesTargets(PositionGetString(POSITION_SYMBOL))) target = 0;
  PrepareLevels(request, tightens ? asked_stop : standing, target);
}

// Returns 0, or why the order cannot be sent.
long PrepareOrder(const string &fields[], MqlTradeRequest &request) {
  const string verb = fields[4];
  if (IsEntry(verb)) return PrepareEntry(fields, request);
  const long subject = StringToInteger(fields[5]);
  if (verb == "CANCEL") {
    PrepareCancel(request, (ulong)subject);
    return OrderSelect((ulong)subject) ? 0 : TRADE_RETCODE_ORDER_CHANGED;
  }
  if (ArraySize(fields) != (verb == "STOP" ? 8 : 7)) return TRADE_RETCODE_INVALID;
  const double value = StringToDouble(fields[6]);
  if (!SelectPosition(subject)) return TRADE_RETCODE_POSITION_CLOSED;
  if (verb == "CLOSE" && value > 0) PrepareClose(request, value);
  else if (verb == "STOP" && value > 0) PrepareMove(value, fields[7], request);
  else return TRADE_RETCODE_INVALID;
  return 0;
}

// `rickbrain doctor` may trade the smallest lot on a demo account, and touch only what is ours.
bool IsFitForTrial(const MqlTradeRequest &request) {
  if (request.position != 0) return PositionSelectByTicket(request.position) && IsOurPosition();
  return request.action == TRADE_ACTION_DEAL &&
         request.volume <= SymbolInfoDouble(request.symbol, SYMBOL_VOLUME_MIN);
}

long CheckOrder(const string &fields[], const bool trial, MqlTradeRequest &request) {
  if (!trial && !g_rules.Apply()) return NOT_ACTIVE;
  // TimeGMT counts whole seconds, so the present one may be all but over.
  const long latest_now_ms = (MachineSeconds() + 1) * SECOND_MS - 1;
  if (latest_now_ms > StringToInteger(fields[2])) return TRADE_RETCODE_INVALID_EXPIRATION;
  if (!g_broker.IsReady()) return NOT_READY;
  if (!IsTradingPermitted()) return TRADE_RETCODE_CLIENT_DISABLES_AT;
  if (IsEntry(fields[4]) && g_guard.ForbidsEntries()) return GUARD_FORBIDS;
  if (IsEntry(fields[4]) && !trial && !g_guard.IsSynced()) return NOT_READY;
  const long refusal = PrepareOrder(fields, request);
  return refusal == 0 && trial && !IsFitForTrial(request) ? NOT_ACTIVE : refusal;
}

void ExecuteOrder(const string &fields[], const bool trial) {
  if (ArraySize(fields) < ORDER_FIELDS_MIN) return;
  MqlTradeRequest request;
  MqlTradeResult result;
  ZeroMemory(request);
  ZeroMemory(result);
  const long started_ms = SteadyMs();
  Intent intent;
  if (!g_intents.Find(StringToInteger(fields[1]), intent)) {
    NewIntent(intent, StringToInteger(fields[1]), fields[4]);
    intent.retcode = CheckOrder(fields, trial, request);
    intent.stop = request.sl;
    // A full disk stops entries, but never an exit.
    if (intent.retcode == 0 && !g_intents.Record(intent) && IsEntry(intent.verb)) {
      intent.retcode = NOT_RECORDED;
    }
    if (intent.retcode == 0) {
      Submit(request, intent.id, result);
      intent.retcode = (long)result.retcode;
      intent.order = (long)result.order;
      intent.utc_seconds = UtcSeconds();
    }
    g_intents.Record(intent);
  }
  g_link.Send("RESULT" + Whole(intent.id) + Whole(intent.retcode) + Whole(intent.order) +
              Whole((long)result.deal) + Decimal(result.price) + Whole(SteadyMs() - started_ms));
}
