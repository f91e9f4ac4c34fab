// The muscle's orders. Each is checked, written down and sent once; a repeat gets the same answer.

#include "Guard.mqh"
#include "Link.mqh"

// Our own return codes, for an order that never left the terminal.
const long NOT_READY = 9001;
const long NOT_ACTIVE = 9002;
const long NOT_RECORDED = 9003;
const long GUARD_FORBIDS = 9004;

// The ask may have risen by this share of the distance to the stop. Risk rises by as much.
const double ENTRY_SLIPPAGE = 0.05;

// ORDER id expires symbol verb, and then up to four values.
const int ORDER_FIELDS_MIN = 6;

// Market execution ignores `deviation`, so the price is checked here as well.
long PrepareBuy(const string &fields[], MqlTradeRequest &request) {
  if (ArraySize(fields) != 9) return TRADE_RETCODE_INVALID;
  const string symbol = FromWord(fields[3]);
  const double decided_at = StringToDouble(fields[6]);
  const double stop = StringToDouble(fields[7]);
  const double spread_max = StringToDouble(fields[8]);
  if (stop <= 0 || stop >= decided_at) return TRADE_RETCODE_INVALID_STOPS;
  PrepareDeal(request, symbol, true, StringToDouble(fields[5]));
  if (request.price <= 0) return TRADE_RETCODE_PRICE_OFF;
  const double highest = decided_at + (decided_at - stop) * ENTRY_SLIPPAGE;
  const double spread = NormalizeDouble(request.price - SymbolInfoDouble(symbol, SYMBOL_BID), 8);
  if (request.price > highest || (spread_max > 0 && spread > spread_max)) {
    return TRADE_RETCODE_PRICE_CHANGED;
  }
  request.sl = stop;
  request.deviation = InPoints(symbol, highest - request.price);
  return 0;
}

// Returns 0, or why the order cannot be sent.
long PrepareOrder(const string &fields[], MqlTradeRequest &request) {
  const string verb = fields[4];
  if (verb == "BUY") return PrepareBuy(fields, request);
  const long target = StringToInteger(fields[5]);
  if (verb == "CANCEL") {
    PrepareCancel(request, (ulong)target);
    return OrderSelect((ulong)target) ? 0 : TRADE_RETCODE_ORDER_CHANGED;
  }
  if (ArraySize(fields) != 7) return TRADE_RETCODE_INVALID;
  const double value = StringToDouble(fields[6]);
  if (!SelectPosition(target)) return TRADE_RETCODE_POSITION_CLOSED;
  if (verb == "CLOSE" && value > 0) PrepareClose(request, value);
  else if (verb == "STOP" && value > 0) PrepareStop(request, value);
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
  if (fields[4] == "BUY" && g_guard.ForbidsEntries()) return GUARD_FORBIDS;
  if (fields[4] == "BUY" && !trial && !g_guard.IsSynced()) return NOT_READY;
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
    if (intent.retcode == 0 && !g_intents.Record(intent) && intent.verb == "BUY") {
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
