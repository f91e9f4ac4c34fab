// What the Expert Advisor has asked for, and whose turn it is: every warm symbol, then one call
// that may block, and so on.

#include "ChartSources.mqh"
#include "Releases.mqh"
#include "Version.mqh"

const long PULSE_MS = 500;
const long REREAD_MS = 200;
// The Expert Advisor may be writing the next request. After this many tries, it is torn for good.
const int READS_MAX = 5;

class Rota {
 private:
  Source m_sources[];
  long m_request;
  long m_epoch;
  int m_failed_reads;
  long m_reread_ms;
  int m_next;
  int m_found;
  Pace m_pulses;

  // Each request lists the symbols in the same order, so the search starts at the last one found.
  int Find(const string symbol) const {
    const int count = ArraySize(m_sources);
    for (int i = 0; i < count; i++) {
      if (m_sources[(m_found + i) % count].IsNamed(symbol)) return (m_found + i) % count;
    }
    return count;
  }

  void Watch(const string &fields[]) {
    const string symbol = FromWord(fields[2]);
    const int index = Find(symbol);
    m_found = index;
    if (index == ArraySize(m_sources)) {
      ArrayResize(m_sources, index + 1, 64);
      m_sources[index].Name(symbol);
    }
    if (!m_sources[index].IsListed()) m_sources[index].List(m_epoch, fields);
  }

  // Within an epoch a request only adds symbols, and each goes on from where it has come to.
  void TakeRequest(const string &lines[]) {
    string fields[];
    if (StringSplit(lines[1], ' ', fields) < 3) return;
    const bool is_new_epoch = StringToInteger(fields[2]) != m_epoch;
    m_epoch = StringToInteger(fields[2]);
    g_releases.Unlist();
    g_chart_sources.Unlist();
    if (is_new_epoch) {
      g_outbox.Clear();
      g_releases.DoubtDelivery();
      g_chart_sources.Clear();
      for (int i = 0; i < ArraySize(m_sources); i++) m_sources[i].Unlist();
    }
    if (StringToInteger(fields[1]) != PROTOCOL_VERSION) {
      Print("RickBrain: the Expert Advisor speaks protocol ", fields[1],
            ", and this service speaks", Whole(PROTOCOL_VERSION));
      return;
    }
    for (int i = 2; i < ArraySize(lines) - 1; i++) {
      const int count = StringSplit(lines[i], ' ', fields);
      if (count == 6 && fields[0] == "WATCH") Watch(fields);
      else if (count == 4 && fields[0] == "CALENDAR") g_releases.List(fields);
      else if (count == 5 && fields[0] == "CHART") g_chart_sources.List(fields);
    }
  }

  void ReadRequest() {
    const long number = ReadBell(BELL_ASKED);
    if (number == 0 || number == m_request || SteadyMs() < m_reread_ms) return;
    string lines[];
    if (ReadLetter(REQUEST_FILE, number, lines)) {
      m_request = number;
      m_failed_reads = 0;
      TakeRequest(lines);
      return;
    }
    m_reread_ms = SteadyMs() + REREAD_MS;
    m_failed_reads++;
    if (m_failed_reads % READS_MAX == 0) SetBell(BELL_ASKED, 0);
  }

  // It breaks off after a stall, so that what it has gathered is posted.
  bool ServeWarm(const bool held) {
    bool has_more = false;
    for (int i = 0; i < ArraySize(m_sources); i++) {
      if (m_sources[i].HasPosition() != held || !m_sources[i].IsWarm()) continue;
      const long asked_ms = SteadyMs();
      if (m_sources[i].Serve()) has_more = true;
      if (SteadyMs() - asked_ms >= STALL_MS) return true;
    }
    return has_more;
  }

  bool ServeOneCold() {
    const int count = ArraySize(m_sources);
    int chosen = 0;
    Urgency highest = URGENCY_NONE;
    for (int i = 0; i < count; i++) {
      const int index = (m_next + i) % count;
      const Urgency urgency = m_sources[index].HowUrgent();
      if (urgency <= highest) continue;
      highest = urgency;
      chosen = index;
    }
    if (highest == URGENCY_NONE) return false;
    if (highest == URGENCY_IN_TURN) m_next = chosen + 1;
    m_sources[chosen].Serve();
    return true;
  }

 public:
  Rota() : m_request(0), m_epoch(0), m_failed_reads(0), m_reread_ms(0), m_next(0), m_found(0) {}

  // True if there is more to do at once. Nothing is fetched while answers wait to be posted.
  bool Turn() {
    g_clocks.Refresh();
    if (m_pulses.Allows(PULSE_MS)) {
      SetBell(BELL_VERSION, PROTOCOL_VERSION);
      SetBell(BELL_PULSE, SteadyMs());
      for (int i = 0; i < ArraySize(m_sources); i++) m_sources[i].LookAtPositions();
    }
    ReadRequest();
    if (!g_outbox.Post()) return false;
    const bool held_have_more = ServeWarm(true);
    const bool others_have_more = ServeWarm(false);
    if (!g_outbox.Post()) return false;
    if (g_releases.IsDue()) {
      g_releases.Fetch();
      return true;
    }
    return ServeOneCold() || held_have_more || others_have_more || g_chart_sources.ServeOne();
  }
};

Rota g_rota;
