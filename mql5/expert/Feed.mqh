// Tells the service what to fetch, and hands on its answers. After any doubt it begins a new epoch
// from the places that the muscle has come to, and drops the prices of every other.

#include "Calendar.mqh"
#include "ChartRequests.mqh"

const long REWRITE_MS = 200;

class Feed {
 private:
  long m_request;
  // The number of the request that began it, or 0 if one is needed.
  long m_epoch;
  long m_generation;
  string m_summary;
  long m_retry_ms;
  long m_failing_since_ms;

  void CheckEpoch() {
    if (m_generation != g_prices.Generation() || ReadBell(BELL_ASKED) != m_request) m_epoch = 0;
  }

  void Take(const string answer) {
    string fields[];
    string rows;
    const int count = SplitHead(answer, fields, rows);
    if (count == CALENDAR_ANSWER_FIELDS && fields[0] == "CALENDAR") {
      g_calendar.Take(fields, rows);
    } else if (count == CHART_ANSWER_FIELDS && fields[0] == "CHART") {
      g_chart_requests.Take(StringToInteger(fields[1]), rows);
    } else if (count == PRICE_ANSWER_FIELDS && StringToInteger(fields[1]) == m_epoch) {
      if (!g_prices.Take(fields, rows)) m_epoch = 0;
    }
  }

 public:
  Feed()
      : m_request(0),
        m_epoch(0),
        m_generation(0),
        m_summary(""),
        m_retry_ms(0),
        m_failing_since_ms(0) {}

  long FailingMs() const { return m_failing_since_ms == 0 ? 0 : SteadyMs() - m_failing_since_ms; }

  // While the link is busy the answers stay where they are, and the service waits.
  void Collect() {
    CheckEpoch();
    const long posted = ReadBell(BELL_POSTED);
    long taken = ReadBell(BELL_TAKEN);
    if (taken > posted || posted - taken > ANSWER_FILES) {
      m_epoch = 0;
      SetBell(BELL_TAKEN, posted);
      return;
    }
    Budget budget;
    while (taken < posted && !g_link.IsBusy() && !budget.IsSpent()) {
      taken++;
      string lines[];
      if (ReadLetter(AnswerFile(taken), taken, lines)) {
        for (int i = 1; i < ArraySize(lines) - 1; i++) Take(lines[i]);
      } else {
        m_epoch = 0;
      }
      SetBell(BELL_TAKEN, taken);
    }
  }

  // Only after a whole pass, so that the service can choose among all the symbols.
  void Ask() {
    CheckEpoch();
    if (!g_prices.IsBetweenPasses() || SteadyMs() < m_retry_ms) return;
    const string errands = g_calendar.RequestLine() + g_chart_requests.RequestLines();
    const string summary = Whole(g_prices.ListedCount()) + errands;
    if (m_epoch != 0 && summary == m_summary) return;
    // From the clock, so that it differs from those of an Expert Advisor that ran before.
    const long request = SteadyMs() > m_request ? SteadyMs() : m_request + 1;
    const long epoch = m_epoch != 0 ? m_epoch : request;
    const string head = "\nFEED" + Whole(PROTOCOL_VERSION) + Whole(epoch);
    const string lines = head + g_prices.RequestLines() + errands;
    if (!WriteLetter(REQUEST_FILE, request, lines)) {
      if (m_failing_since_ms == 0) m_failing_since_ms = SteadyMs();
      m_retry_ms = SteadyMs() + REWRITE_MS;
      return;
    }
    SetBell(BELL_ASKED, request);
    m_request = request;
    m_epoch = epoch;
    m_generation = g_prices.Generation();
    m_summary = summary;
    m_failing_since_ms = 0;
  }
};

Feed g_feed;
