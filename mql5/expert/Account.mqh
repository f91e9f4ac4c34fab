// Whether the terminal's view of the account can be believed, and whether it lets us trade.

#include "Clock.mqh"
#include "Text.mqh"

// A terminal that has just connected may still show zeros, or no positions.
const long SETTLE_MS = 3000;

long AccountLogin() { return AccountInfoInteger(ACCOUNT_LOGIN); }

string AccountFields() { return Whole(AccountLogin()) + Word(AccountInfoString(ACCOUNT_SERVER)); }

// Credit is in the terminal's equity, but no firm's floor counts it.
double OwnEquity() { return AccountInfoDouble(ACCOUNT_EQUITY) - AccountInfoDouble(ACCOUNT_CREDIT); }

// In lots of every symbol together, so it says only whether something has closed.
double OpenVolume() {
  double volume = 0;
  for (int i = PositionsTotal() - 1; i >= 0; i--) {
    if (PositionGetTicket(i) != 0) volume += PositionGetDouble(POSITION_VOLUME);
  }
  return NormalizeDouble(volume, 8);
}

bool IsDemoAccount() { return AccountInfoInteger(ACCOUNT_TRADE_MODE) == ACCOUNT_TRADE_MODE_DEMO; }

bool IsHedgingAccount() {
  return AccountInfoInteger(ACCOUNT_MARGIN_MODE) == ACCOUNT_MARGIN_MODE_RETAIL_HEDGING;
}

string PermissionFields() {
  return Flag(TerminalInfoInteger(TERMINAL_TRADE_ALLOWED) != 0) +
         Flag(MQLInfoInteger(MQL_TRADE_ALLOWED) != 0) +
         Flag(AccountInfoInteger(ACCOUNT_TRADE_EXPERT) != 0) +
         Flag(AccountInfoInteger(ACCOUNT_TRADE_ALLOWED) != 0);
}

bool IsTradingPermitted() { return PermissionFields() == " 1 1 1 1"; }

class BrokerConnection {
 private:
  bool m_online;
  long m_since_ms;

 public:
  BrokerConnection() : m_online(false), m_since_ms(0) {}

  void Refresh() {
    const bool online = TerminalInfoInteger(TERMINAL_CONNECTED) != 0 && AccountLogin() != 0 &&
                        AccountInfoDouble(ACCOUNT_BALANCE) != 0;
    if (online != m_online) m_since_ms = SteadyMs();
    m_online = online;
  }

  void Forget() { m_online = false; }

  long OnlineMs() const { return m_online ? SteadyMs() - m_since_ms : 0; }

  bool IsReady() const { return OnlineMs() >= SETTLE_MS; }
};

BrokerConnection g_broker;
