// What became of an intent that the muscle is in doubt about. The facts go back; the muscle rules.

#include "Account.mqh"
#include "Intents.mqh"

bool Bears(const Intent &intent, const long order, const long magic, const string comment) {
  return (order != 0 && order == intent.order) || magic == intent.id ||
         comment == CommentFor(intent.id);
}

// FILLED, WORKING, DEAD or NONE, with the order's ticket. It searches the selected history.
string EvidenceOf(const Intent &intent) {
  for (int i = HistoryDealsTotal() - 1; i >= 0; i--) {
    const ulong deal = HistoryDealGetTicket(i);
    const long order = HistoryDealGetInteger(deal, DEAL_ORDER);
    const long magic = HistoryDealGetInteger(deal, DEAL_MAGIC);
    // A stop's exit bears the entry's magic number, but is another order.
    if (HistoryDealGetInteger(deal, DEAL_REASON) != DEAL_REASON_EXPERT) continue;
    if (Bears(intent, order, magic, HistoryDealGetString(deal, DEAL_COMMENT))) {
      return " FILLED" + Whole(order);
    }
  }
  for (int i = PositionsTotal() - 1; i >= 0; i--) {
    if (PositionGetTicket(i) == 0) continue;
    const long order = PositionGetInteger(POSITION_IDENTIFIER);
    const long magic = PositionGetInteger(POSITION_MAGIC);
    if (Bears(intent, order, magic, PositionGetString(POSITION_COMMENT))) {
      return " FILLED" + Whole(order);
    }
  }
  for (int i = OrdersTotal() - 1; i >= 0; i--) {
    const long order = (long)OrderGetTicket(i);
    if (Bears(intent, order, OrderGetInteger(ORDER_MAGIC), OrderGetString(ORDER_COMMENT))) {
      return " WORKING" + Whole(order);
    }
  }
  for (int i = HistoryOrdersTotal() - 1; i >= 0; i--) {
    const ulong order = HistoryOrderGetTicket(i);
    const long magic = HistoryOrderGetInteger(order, ORDER_MAGIC);
    if (!Bears(intent, (long)order, magic, HistoryOrderGetString(order, ORDER_COMMENT))) continue;
    const double asked = HistoryOrderGetDouble(order, ORDER_VOLUME_INITIAL);
    const bool untouched = HistoryOrderGetDouble(order, ORDER_VOLUME_CURRENT) == asked;
    if (untouched && HistoryOrderGetInteger(order, ORDER_STATE) != ORDER_STATE_FILLED) {
      return " DEAD" + Whole((long)order);
    }
    return " FILLED" + Whole((long)order);
  }
  return " NONE" + Whole(intent.order);
}

// An id that was never seen is written down as void, so that it cannot execute if it still comes.
string FateOf(const long id) {
  Intent intent;
  if (!g_intents.Find(id, intent)) {
    NewIntent(intent, id, "VOID");
    intent.retcode = TRADE_RETCODE_INVALID_EXPIRATION;
    g_intents.Record(intent);
  }
  // Only time on line counts as time in which a fill would have shown.
  const long age_seconds = UtcSeconds() - intent.utc_seconds;
  const long online_seconds = g_broker.OnlineMs() / SECOND_MS;
  const bool is_recent = age_seconds >= 0 && age_seconds < online_seconds;
  const long quiet_seconds = is_recent ? age_seconds : online_seconds;
  return "FATE" + Whole(id) + Word(intent.verb) + Whole(intent.retcode) + EvidenceOf(intent) +
         Whole(quiet_seconds);
}
