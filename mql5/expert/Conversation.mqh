// What one connection has asked for and been told. It all starts afresh with the next.

#include "Catalogue.mqh"
#include "FeedHealth.mqh"
#include "Orders.mqh"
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
    string rows;
    const int count = SplitHead(line, fields, rows);
    if (count <= 0) return;
    const string command = fields[0];
    // The doctor says IDLE instead of BEAT, so that it cannot quiet the guard.
    if (m_with_muscle || command == "BEAT") g_guard.Hear();
    if (command == "RULES") {
      m_with_muscle = true;
      g_guard.TakeRules(line);
    } else if (command == "SYNC" && count == 3 && m_with_muscle) {
      g_guard.Sync(StringToDouble(fields[1]), StringToDouble(fields[2]));
    } else if (command == "CUTOFFS" && m_with_muscle) {
      g_cutoffs.Take(line);
    } else if (command == "ORDER" && (m_with_muscle || m_trial)) {
      ExecuteOrder(fields, m_trial);
      g_reporter.Wake();
      // An order may have blocked for minutes, and more may be waiting.
      g_guard.WatchKillLevel();
      g_link.Push();
      g_guard.WatchKillLevel();
    } else if (command == "QUERY" && count >= 2) {
      g_reporter.Ask(fields);
    } else if (command == "WATCH" && count == 5) {
      g_prices.Watch(fields);
    } else if (command == "CHART" && count == 4) {
      g_chart_requests.Ask(fields);
    } else if (command == "CALENDAR" && count == 3) {
      g_calendar.Ask(StringToInteger(fields[1]), StringToInteger(fields[2]));
    } else if (command == "NAMES") {
      g_catalogue.AskNames();
    } else if (command == "DESCRIBE" && count == 2) {
      g_catalogue.AskAbout(FromWord(fields[1]));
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
    g_prices.Clear();
    g_chart_requests.Clear();
    g_calendar.LoseLink();
    g_catalogue.Reset();
    g_charges.Hurry();
    g_reporter.Reset();
    g_guard.LoseSync();
  }

  void SendStatus() {
    const string status = AccountFields() + Word(AccountInfoString(ACCOUNT_CURRENCY)) +
                          Flag(g_broker.IsReady()) + Flag(IsHedgingAccount()) +
                          Flag(IsDemoAccount()) + PermissionFields() + Word(g_guard.State());
    const string trouble = Word(g_feed_health.Trouble());
    if (status + trouble == m_status) return;
    g_link.Send("STATUS" + status + Whole(ServerSeconds()) + trouble);
    m_status = status + trouble;
  }

  void Inform() {
    g_prices.Tend(g_feed_health.IsWell());
    // The muscle compares a snapshot's equity with its own, so the prices behind it go first.
    // A symbol that is added later must not hold up the account while its history loads.
    const bool has_prices = g_prices.AreSettled() || !g_feed_health.IsWell();
    if (has_prices || g_reporter.HasReported()) g_reporter.Report();
    if (g_reporter.IsSubscribed() ? g_reporter.HasReported() : has_prices) g_calendar.Answer();
    g_catalogue.Answer();
  }

 public:
  Conversation() : m_number(0), m_with_muscle(false), m_trial(false), m_status("") {}

  void Listen(const int port) {
    FollowLink();
    g_link.Receive(port);
    g_guard.WatchKillLevel();
    string line;
    while (g_link.TakeCommand(line)) Obey(line);
    FollowLink();
  }

  void Speak() {
    g_feed_health.Refresh();
    if (g_link.IsUp()) SendStatus();
    if (!g_broker.IsReady()) {
      g_reporter.LoseBroker();
      g_prices.FallBehind();
    }
    g_feed.Collect();
    if (g_link.IsUp() && g_broker.IsReady()) Inform();
    g_feed.Ask();
    g_guard.WatchKillLevel();
    g_link.Flush();
  }
};

Conversation g_conversation;
