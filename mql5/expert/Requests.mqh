// Trade requests in the form that a symbol accepts. Nothing else calls OrderSend.

#include "Intents.mqh"

// An exit takes any price within this share of the quote.
const double EXIT_SLIPPAGE = 0.01;

// A symbol's bits and an order's enum are numbered differently, and a zeroed request means FOK.
// An entry is wanted whole, but part of an exit is better than none.
ENUM_ORDER_TYPE_FILLING FillingFor(const string symbol, const bool is_exit) {
  const long offered = SymbolInfoInteger(symbol, SYMBOL_FILLING_MODE);
  const bool has_ioc = (offered & SYMBOL_FILLING_IOC) != 0;
  if ((offered & SYMBOL_FILLING_FOK) != 0 && !(is_exit && has_ioc)) return ORDER_FILLING_FOK;
  if (has_ioc) return ORDER_FILLING_IOC;
  return ORDER_FILLING_RETURN;
}

// No bit at all is a terminal that does not say.
bool TakesTargets(const string symbol) {
  const long allowed = SymbolInfoInteger(symbol, SYMBOL_ORDER_MODE);
  return allowed == 0 || (allowed & SYMBOL_ORDER_TP) != 0;
}

// Of the selected position.
bool IsLong() { return PositionGetInteger(POSITION_TYPE) == POSITION_TYPE_BUY; }

// How far a move favours that side. It is rounded, so that equal prices give exactly 0.
double Gain(const bool is_long, const double from, const double to) {
  return NormalizeDouble(is_long ? to - from : from - to, 8);
}

ulong InPoints(const string symbol, const double distance) {
  const double point = SymbolInfoDouble(symbol, SYMBOL_POINT);
  return point > 0 && distance > 0 ? (ulong)(distance / point) : 0;
}

// A position's ticket can change. Its identifier, by which the muscle knows it, cannot.
bool SelectPosition(const long identifier) {
  for (int i = PositionsTotal() - 1; i >= 0; i--) {
    if (PositionGetTicket(i) != 0 && PositionGetInteger(POSITION_IDENTIFIER) == identifier) {
      return true;
    }
  }
  return false;
}

void PrepareDeal(MqlTradeRequest &request, const string symbol, const bool buy,
                 const double volume) {
  ZeroMemory(request);
  request.action = TRADE_ACTION_DEAL;
  request.symbol = symbol;
  request.type = buy ? ORDER_TYPE_BUY : ORDER_TYPE_SELL;
  request.volume = volume;
  request.price = SymbolInfoDouble(symbol, buy ? SYMBOL_ASK : SYMBOL_BID);
  request.type_filling = FillingFor(symbol, false);
}

// Of the selected position. Without `position`, a hedging account would open an opposite one.
void PrepareClose(MqlTradeRequest &request, const double volume) {
  PrepareDeal(request, PositionGetString(POSITION_SYMBOL), !IsLong(), volume);
  request.position = (ulong)PositionGetInteger(POSITION_TICKET);
  request.type_filling = FillingFor(request.symbol, true);
  request.deviation = InPoints(request.symbol, request.price * EXIT_SLIPPAGE);
}

// Of the selected position. The request carries both levels, and a zero removes one.
void PrepareLevels(MqlTradeRequest &request, const double stop, const double target) {
  ZeroMemory(request);
  request.action = TRADE_ACTION_SLTP;
  request.symbol = PositionGetString(POSITION_SYMBOL);
  request.position = (ulong)PositionGetInteger(POSITION_TICKET);
  request.sl = stop;
  request.tp = target;
  // A server may write these onto the position, which would then no longer be known as ours.
  request.magic = (ulong)PositionGetInteger(POSITION_MAGIC);
  request.comment = PositionGetString(POSITION_COMMENT);
}

void PrepareCancel(MqlTradeRequest &request, const ulong order) {
  ZeroMemory(request);
  request.action = TRADE_ACTION_REMOVE;
  request.order = order;
}

// Only the return code counts: OrderSend's own result means no more than "accepted".
void Submit(MqlTradeRequest &request, const long magic, MqlTradeResult &result) {
  if (request.action != TRADE_ACTION_SLTP) {
    request.magic = (ulong)magic;
    request.comment = CommentFor(magic);
  }
  ZeroMemory(result);
  if (!OrderSend(request, result)) {
    Print("RickBrain: request ", magic, " failed with return code ", result.retcode);
  }
}
