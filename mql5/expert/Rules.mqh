// The firm's loss rules and reset times, as the muscle last stated them.

#include "Account.mqh"

const int RULES_FIELDS = 15;

class FirmRules {
 private:
  long m_midnights_utc[];
  long m_midnights_server[];

 public:
  // As received, for the guard's file.
  string line;
  bool active;
  string account;
  long suspend_seconds;
  long panic_seconds;
  double initial_balance;
  double kill_fraction;
  double daily_fraction;
  bool daily_of_initial;
  bool anchor_counts_equity;
  double overall_allowed;
  // NONE, EQUITY or MIDNIGHT.
  string trails;
  bool locks_at_initial;
  // SHIFT, RESET or KEEP.
  string after_payout;

  FirmRules() : line(""), active(false) {}

  // Anything but whole rules for active trading leaves the guard disarmed.
  void Take(const string text) {
    line = text;
    string rows[];
    string fields[];
    const int days = StringSplit(text, ';', rows) - 1;
    active = days > 0 && StringSplit(rows[0], ' ', fields) == RULES_FIELDS && fields[1] == "ACTIVE";
    if (!active) return;
    account = " " + fields[2] + " " + fields[3];
    suspend_seconds = StringToInteger(fields[4]);
    panic_seconds = StringToInteger(fields[5]);
    initial_balance = StringToDouble(fields[6]);
    kill_fraction = StringToDouble(fields[7]);
    daily_fraction = StringToDouble(fields[8]);
    daily_of_initial = fields[9] == "1";
    anchor_counts_equity = fields[10] == "1";
    overall_allowed = initial_balance * StringToDouble(fields[11]);
    trails = fields[12];
    locks_at_initial = fields[13] == "1";
    after_payout = fields[14];
    ArrayResize(m_midnights_utc, days);
    ArrayResize(m_midnights_server, days);
    for (int day = 0; day < days && active; day++) {
      active = StringSplit(rows[day + 1], ' ', fields) == 2;
      m_midnights_utc[day] = active ? StringToInteger(fields[0]) : 0;
      m_midnights_server[day] = active ? StringToInteger(fields[1]) : 0;
    }
  }

  // Rules for one account give no right to trade another.
  bool Apply() const { return active && account == AccountFields(); }

  // When the firm's present day began. MQL5 knows no time zones, so the muscle lists the days
  // ahead; past the end of its list, each is taken to last 24 hours.
  void DayStart(long &utc_seconds, long &server_seconds) const {
    const int last = ArraySize(m_midnights_utc) - 1;
    int day = last;
    while (day > 0 && m_midnights_server[day] > ServerSeconds()) day--;
    const long beyond = day == last ? (ServerSeconds() - m_midnights_server[day]) / DAY_SECONDS : 0;
    utc_seconds = m_midnights_utc[day] + beyond * DAY_SECONDS;
    server_seconds = m_midnights_server[day] + beyond * DAY_SECONDS;
  }

  double DailyKill(const double anchor) const {
    const double base = daily_of_initial ? initial_balance : anchor;
    return anchor - base * daily_fraction * kill_fraction;
  }
};

FirmRules g_rules;
