// The account for the muscle: deals, intents in doubt and a snapshot, when asked and on any change.

#include "Evidence.mqh"
#include "Link.mqh"
#include "Sweep.mqh"

const int DEALS_PER_MESSAGE = 500;
// A report with more deals than this leaves out those that the connection has already carried.
const int DEALS_REPEATED_MAX = 50;
// A query that goes further back is from a muscle that starts its books afresh.
const long ROUTINE_QUERY_SECONDS = 259200;
const int TICKETS_KEPT_MAX = 100000;

string DealRow(const ulong deal) {
  return ";" + IntegerToString((long)deal) + Whole(HistoryDealGetInteger(deal, DEAL_TIME_MSC)) +
         Whole(HistoryDealGetInteger(deal, DEAL_TYPE)) +
         Whole(HistoryDealGetInteger(deal, DEAL_ENTRY)) +
         Whole(HistoryDealGetInteger(deal, DEAL_REASON)) +
         Whole(HistoryDealGetInteger(deal, DEAL_POSITION_ID)) +
         Word(HistoryDealGetString(deal, DEAL_SYMBOL)) +
         Whole(HistoryDealGetInteger(deal, DEAL_MAGIC)) +
         Word(HistoryDealGetString(deal, DEAL_COMMENT)) +
         Decimal(HistoryDealGetDouble(deal, DEAL_VOLUME)) +
         Decimal(HistoryDealGetDouble(deal, DEAL_PRICE)) +
         Amount(HistoryDealGetDouble(deal, DEAL_PROFIT)) +
         Amount(HistoryDealGetDouble(deal, DEAL_COMMISSION)) +
         Amount(HistoryDealGetDouble(deal, DEAL_FEE)) +
         Amount(HistoryDealGetDouble(deal, DEAL_SWAP));
}

// Of the selected position, without its profit, which changes with every tick.
string PositionRow() {
  return ";POSITION" + Whole(PositionGetInteger(POSITION_IDENTIFIER)) +
         Word(PositionGetString(POSITION_SYMBOL)) + Whole(PositionGetInteger(POSITION_MAGIC)) +
         Word(PositionGetString(POSITION_COMMENT)) + Whole(PositionGetInteger(POSITION_TYPE)) +
         Whole(PositionGetInteger(POSITION_TIME_MSC)) +
         Decimal(PositionGetDouble(POSITION_VOLUME)) +
         Decimal(PositionGetDouble(POSITION_PRICE_OPEN)) + Decimal(PositionGetDouble(POSITION_SL)) +
         Decimal(PositionGetDouble(POSITION_TP)) + Amount(PositionGetDouble(POSITION_SWAP));
}

// False if the account moved while it was read, or is not all there: that must never pass as flat.
// `outline` leaves out what prices change.
bool ReadSnapshot(string &snapshot, string &outline) {
  const double balance = AccountInfoDouble(ACCOUNT_BALANCE);
  const int positions = PositionsTotal();
  const int orders = OrdersTotal();
  if (positions + orders == 0 && AccountInfoDouble(ACCOUNT_MARGIN) > 0) return false;
  outline = AccountFields() + Flag(IsTradingPermitted()) + Amount(balance);
  snapshot = "SNAPSHOT" + outline + Amount(AccountInfoDouble(ACCOUNT_EQUITY));
  for (int i = 0; i < positions; i++) {
    if (PositionGetTicket(i) == 0) return false;
    const string row = PositionRow();
    outline += row;
    snapshot += row + Amount(PositionGetDouble(POSITION_PROFIT));
  }
  for (int i = 0; i < orders; i++) {
    const ulong order = OrderGetTicket(i);
    if (order == 0) return false;
    // At the kill level the muscle cancels every order that it sees.
    if (IsExitOnItsWay(order)) continue;
    const string row = ";ORDER" + Whole((long)order) + Word(OrderGetString(ORDER_SYMBOL)) +
                       Whole(OrderGetInteger(ORDER_MAGIC)) + Word(OrderGetString(ORDER_COMMENT));
    outline += row;
    snapshot += row;
  }
  return positions == PositionsTotal() && orders == OrdersTotal() &&
         balance == AccountInfoDouble(ACCOUNT_BALANCE);
}

// In order. Forgetting one only has its deal sent again.
class Tickets {
 private:
  ulong m_tickets[];

 public:
  void Clear() { ArrayResize(m_tickets, 0); }

  // False if it was there already.
  bool Add(const ulong ticket) {
    if (ArraySize(m_tickets) >= TICKETS_KEPT_MAX) Clear();
    const int count = ArraySize(m_tickets);
    int place = 0;
    for (int end = count; place < end;) {
      const int middle = (place + end) / 2;
      if (m_tickets[middle] < ticket) place = middle + 1;
      else end = middle;
    }
    if (place < count && m_tickets[place] == ticket) return false;
    ArrayResize(m_tickets, count + 1, 1024);
    for (int i = count; i > place; i--) m_tickets[i] = m_tickets[i - 1];
    m_tickets[place] = ticket;
    return true;
  }
};

class Reporter {
 private:
  // Nothing is reported unasked before the first query, which brings the older deals.
  bool m_subscribed;
  bool m_asked;
  long m_since_seconds;
  long m_in_doubt[];
  string m_outline;
  long m_newest_deal;
  Pace m_looks;
  Tickets m_sent;

  // Every order brings a report. With the day's deals in each, their size would grow with the day.
  void SendDeals(const bool is_afresh) {
    const int count = HistoryDealsTotal();
    const bool repeats = is_afresh || count <= DEALS_REPEATED_MAX;
    string rows = "";
    int row_count = 0;
    for (int i = 0; i < count; i++) {
      const ulong deal = HistoryDealGetTicket(i);
      if (m_sent.Add(deal) || repeats) {
        rows += DealRow(deal);
        row_count++;
      }
      if (row_count == DEALS_PER_MESSAGE || (row_count > 0 && i == count - 1)) {
        g_link.Send("DEALS" + Whole(AccountLogin()) + rows);
        rows = "";
        row_count = 0;
      }
    }
  }

 public:
  Reporter() { Reset(); }

  void Reset() {
    m_subscribed = false;
    m_asked = false;
    m_outline = "";
    m_newest_deal = 0;
    m_sent.Clear();
  }

  // QUERY since, and then the intents in doubt. A later query replaces one that still waits.
  void Ask(const string &fields[]) {
    m_subscribed = true;
    m_asked = true;
    m_since_seconds = StringToInteger(fields[1]);
    ArrayResize(m_in_doubt, ArraySize(fields) - 2);
    for (int i = 2; i < ArraySize(fields); i++) m_in_doubt[i - 2] = StringToInteger(fields[i]);
    m_looks.Hurry();
  }

  bool IsSubscribed() const { return m_subscribed; }

  bool HasReported() const { return StringLen(m_outline) > 0; }

  // What was missed meanwhile goes before the next report.
  void LoseBroker() { m_outline = ""; }

  // Trade events can be lost or come out of order, so they only prompt a look at the account.
  void Wake() { m_looks.Hurry(); }

  void Report() {
    if (!m_subscribed || !g_broker.IsReady() || !m_looks.Allows(SECOND_MS)) return;
    string snapshot;
    string outline;
    const long since_seconds = m_asked ? m_since_seconds : ServerSeconds() - DAY_SECONDS;
    if (!ReadSnapshot(snapshot, outline) || !SelectHistorySince(since_seconds)) return;
    const int deals = HistoryDealsTotal();
    const long newest_deal = deals > 0 ? (long)HistoryDealGetTicket(deals - 1) : m_newest_deal;
    if (!m_asked && outline == m_outline && newest_deal == m_newest_deal) return;
    SendDeals(since_seconds < ServerSeconds() - ROUTINE_QUERY_SECONDS);
    for (int i = 0; m_asked && i < ArraySize(m_in_doubt); i++) g_link.Send(FateOf(m_in_doubt[i]));
    g_link.Send(snapshot);
    m_asked = false;
    m_outline = outline;
    m_newest_deal = newest_deal;
  }
};

Reporter g_reporter;
