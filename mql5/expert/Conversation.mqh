// What one connection has asked for and been told. It all starts afresh with the next.

#include "Calendar.mqh"
#include "Orders.mqh"
#include "Prices.mqh"
#include "Reports.mqh"

class Conversation {
 private:
  long m_number;
  // A muscle states its rules before it trades. `rickbrain doctor` has none.
  bool m_with_muscle;
  bool m_trial;
  string m_status;

  void Obey(const string line) {
    string fields[];
    const int count = StringSplit(line, ' ', fields);
    if (count == 0) return;
    const string command = fields[0];
    // The doctor says IDLE instead of BEAT, so that it cannot quiet the guard.
    if (m_with_muscle || command == "BEAT") g_guard.Hear();
    if (command == "RULES") {
      m_with_muscle = true;
      g_guard.TakeRules(line);
    } else if (command == "SYNC" && count == 3 && m_with_muscle) {
      g_guard.Sync(StringToDouble(fields[1]), StringToDouble(fields[2]));
    } else if (command == "BEAT" && count >= 2 && m_with_muscle) {
      g_cutoffs.Take(line);
    } else if (command == "ORDER" && (m_with_muscle || m_trial)) {
      ExecuteOrder(fields, m_trial);
      g_reporter.Wake();
    } else if (command == "QUERY" && count >= 2) {
      g_reporter.Ask(fields);
    } else if (command == "WATCH" && count == 5) {
      WatchSymbol(fields);
    } else if (command == "CALENDAR" && count == 3) {
      SendCalendar(StringToInteger(fields[1]), StringToInteger(fields[2]));
    } else if (command == "TRIAL" && count == 2 && !m_with_muscle) {
      m_trial = IsDemoAccount() && StringToInteger(fields[1]) == AccountLogin();
    } else if (command != "BEAT" && command != "IDLE") {
      g_link.Drop("The muscle sent a command that this version does not know: " + command);
    }
  }

  void FollowLink() {
    if (m_number == g_link.Number()) return;
    m_number = g_link.Number();
    m_with_muscle = false;
    m_trial = false;
    m_status = "";
    ArrayResize(g_streams, 0);
    g_reporter.Reset();
    g_guard.LoseSync();
  }

  void SendStatus() {
    const bool hedging =
        AccountInfoInteger(ACCOUNT_MARGIN_MODE) == ACCOUNT_MARGIN_MODE_RETAIL_HEDGING;
    const string status = AccountFields() + Word(AccountInfoString(ACCOUNT_CURRENCY)) +
                          Flag(g_broker.IsReady()) + Flag(hedging) + Flag(IsDemoAccount()) +
                          PermissionFields() + Word(g_guard.State());
    if (status != m_status) g_link.Send("STATUS" + status + Whole(ServerSeconds()));
    m_status = status;
  }

 public:
  Conversation() : m_number(0), m_with_muscle(false), m_trial(false), m_status("") {}

  void Listen(const int port) {
    FollowLink();
    g_link.Receive(port);
    string line;
    while (g_link.TakeCommand(line)) Obey(line);
    FollowLink();
  }

  void Speak() {
    if (g_link.IsUp()) {
      SendStatus();
      if (!g_broker.IsReady()) g_reporter.LoseBroker();
      // The muscle compares a snapshot's equity with its own, so the prices behind it go first.
      // A symbol that is added later must not hold up the account while its history loads.
      if (g_broker.IsReady() && (PumpPrices() || g_reporter.HasReported())) g_reporter.Report();
    }
    g_link.Flush();
  }
};

Conversation g_conversation;
