// The terminal's view of the account, which lags the broker's. Selecting takes a copy.
#include "world.h"

namespace {
Position position{};
Order order{};
std::vector<Deal> deals;
std::vector<Order> old_orders;

template <class Item>
std::vector<const Item *> shown(const std::vector<Item> &items) {
  std::vector<const Item *> found;
  for (const Item &item : items) {
    if (item.shown_from_ms <= world.now_ms && !world.is_blank()) found.push_back(&item);
  }
  return found;
}

template <class Item>
ulong select_at(const std::vector<Item> &items, int index, Item &selected) {
  const auto list = shown(items);
  selected = index >= 0 && index < int(list.size()) ? *list[index] : Item{};
  return selected.ticket;
}

template <class Item>
bool select_ticket(const std::vector<Item> &items, ulong ticket, Item &selected) {
  for (const Item *item : shown(items)) {
    if (item->ticket == ticket) return selected = *item, true;
  }
  return selected = {}, false;
}

template <class Item>
void select_period(const std::vector<Item> &items, datetime from, datetime to,
                   std::vector<Item> &into) {
  into.clear();
  for (const Item *item : shown(items)) {
    if (from <= item->server_ms / 1000 && item->server_ms / 1000 <= to) into.push_back(*item);
  }
}

template <class Item>
const Item &selected(const std::vector<Item> &items, ulong ticket) {
  static const Item none{};
  for (const Item &item : items) {
    if (item.ticket == ticket) return item;
  }
  return none;
}

double shown_balance() {
  double balance = world.balance;
  for (const Deal &deal : world.deals)
    balance -= deal.in_balance_from_ms > world.now_ms ? deal.net() : 0;
  return NormalizeDouble(balance, 2);
}

long integer_of(const Order &of, ENUM_ORDER_PROPERTY_INTEGER property) {
  if (property == ORDER_MAGIC) return of.request.magic;
  if (property == ORDER_STATE) return of.state;
  if (property == ORDER_TYPE) return of.request.type;
  return world.is.orders_name_position || of.state == ORDER_STATE_FILLED ? of.request.position : 0;
}

string text_of(const Order &of, ENUM_ORDER_PROPERTY_STRING property) {
  return property == ORDER_SYMBOL ? of.request.symbol : of.request.comment;
}
}  // namespace

int TerminalInfoInteger(ENUM_TERMINAL_INFO_INTEGER property) {
  if (property == TERMINAL_MAXBARS) return world.is.max_bars;
  return property == TERMINAL_CONNECTED ? world.is.connected : world.is.terminal_allows;
}

int MQLInfoInteger(ENUM_MQL_INFO_INTEGER) { return world.is.expert_allowed; }

long AccountInfoInteger(ENUM_ACCOUNT_INFO_INTEGER property) {
  switch (property) {
    case ACCOUNT_LOGIN: return world.is.login;
    case ACCOUNT_TRADE_MODE:
      return world.is.demo ? ACCOUNT_TRADE_MODE_DEMO : ACCOUNT_TRADE_MODE_REAL;
    case ACCOUNT_MARGIN_MODE:
      return world.is.hedging ? ACCOUNT_MARGIN_MODE_RETAIL_HEDGING
                              : ACCOUNT_MARGIN_MODE_RETAIL_NETTING;
    case ACCOUNT_TRADE_ALLOWED: return world.is.account_allows && world.is.connected;
    case ACCOUNT_TRADE_EXPERT: return world.is.server_allows;
    case ACCOUNT_CURRENCY_DIGITS: return 2;
  }
  return 0;
}

double AccountInfoDouble(ENUM_ACCOUNT_INFO_DOUBLE property) {
  if (world.is_blank()) return 0;
  if (property == ACCOUNT_CREDIT) return world.is.credit;
  return property == ACCOUNT_BALANCE  ? shown_balance()
         : property == ACCOUNT_EQUITY ? equity()
                                      : margin();
}

string AccountInfoString(ENUM_ACCOUNT_INFO_STRING property) {
  return property == ACCOUNT_SERVER ? "Test Broker-Demo" : world.currency.c_str();
}

int PositionsTotal() { return shown(world.positions).size(); }
ulong PositionGetTicket(int index) { return select_at(world.positions, index, position); }
bool PositionSelectByTicket(ulong ticket) {
  return select_ticket(world.positions, ticket, position);
}

long PositionGetInteger(ENUM_POSITION_PROPERTY_INTEGER property) {
  switch (property) {
    case POSITION_TICKET: return position.ticket;
    case POSITION_IDENTIFIER: return position.identifier;
    case POSITION_MAGIC: return position.magic;
    case POSITION_TYPE: return position.is_buy ? POSITION_TYPE_BUY : POSITION_TYPE_SELL;
    case POSITION_TIME_MSC: return position.server_ms;
  }
  return 0;
}

double PositionGetDouble(ENUM_POSITION_PROPERTY_DOUBLE property) {
  switch (property) {
    case POSITION_VOLUME: return position.volume;
    case POSITION_PRICE_OPEN: return position.price;
    case POSITION_SL: return position.stop;
    case POSITION_TP: return position.target;
    case POSITION_SWAP: return position.swap;
    case POSITION_PROFIT: return profit_of(position);
  }
  return 0;
}

string PositionGetString(ENUM_POSITION_PROPERTY_STRING property) {
  return (property == POSITION_SYMBOL ? position.symbol : position.comment).c_str();
}

int OrdersTotal() { return shown(world.orders).size(); }
ulong OrderGetTicket(int index) { return select_at(world.orders, index, order); }
bool OrderSelect(ulong ticket) { return select_ticket(world.orders, ticket, order); }
long OrderGetInteger(ENUM_ORDER_PROPERTY_INTEGER property) { return integer_of(order, property); }
string OrderGetString(ENUM_ORDER_PROPERTY_STRING property) { return text_of(order, property); }

bool HistorySelect(datetime from, datetime to) {
  select_period(world.deals, from, to, deals);
  select_period(world.old_orders, from, to, old_orders);
  return true;
}

int HistoryDealsTotal() { return deals.size(); }
ulong HistoryDealGetTicket(int index) {
  return size_t(index) < deals.size() ? deals[index].ticket : 0;
}

long HistoryDealGetInteger(ulong ticket, ENUM_DEAL_PROPERTY_INTEGER property) {
  const Deal &deal = selected(deals, ticket);
  switch (property) {
    case DEAL_ORDER: return deal.order;
    case DEAL_TIME_MSC: return deal.server_ms;
    case DEAL_TYPE: return deal.type;
    case DEAL_ENTRY: return deal.entry;
    case DEAL_REASON: return deal.reason;
    case DEAL_POSITION_ID: return deal.position;
    case DEAL_MAGIC: return deal.magic;
  }
  return 0;
}

double HistoryDealGetDouble(ulong ticket, ENUM_DEAL_PROPERTY_DOUBLE property) {
  const Deal &deal = selected(deals, ticket);
  switch (property) {
    case DEAL_VOLUME: return deal.volume;
    case DEAL_PRICE: return deal.price;
    case DEAL_PROFIT: return deal.profit;
    case DEAL_COMMISSION: return deal.commission;
    case DEAL_FEE: return deal.fee;
    case DEAL_SWAP: return deal.swap;
  }
  return 0;
}

string HistoryDealGetString(ulong ticket, ENUM_DEAL_PROPERTY_STRING property) {
  const Deal &deal = selected(deals, ticket);
  return (property == DEAL_SYMBOL ? deal.symbol : deal.comment).c_str();
}

int HistoryOrdersTotal() { return old_orders.size(); }

ulong HistoryOrderGetTicket(int index) {
  return size_t(index) < old_orders.size() ? old_orders[index].ticket : 0;
}

long HistoryOrderGetInteger(ulong ticket, ENUM_ORDER_PROPERTY_INTEGER property) {
  return integer_of(selected(old_orders, ticket), property);
}

double HistoryOrderGetDouble(ulong ticket, ENUM_ORDER_PROPERTY_DOUBLE property) {
  const Order &old = selected(old_orders, ticket);
  return property == ORDER_VOLUME_CURRENT && old.state == ORDER_STATE_FILLED ? 0
                                                                             : old.request.volume;
}

string HistoryOrderGetString(ulong ticket, ENUM_ORDER_PROPERTY_STRING property) {
  return text_of(selected(old_orders, ticket), property);
}
