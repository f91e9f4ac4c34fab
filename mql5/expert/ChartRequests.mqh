// The charts whose history the muscle has asked for, until the service has fetched each.

#include "Prices.mqh"

// CHART ticket.
const int CHART_ANSWER_FIELDS = 2;

struct ChartRequest {
  long ticket;
  string symbol;
  // The symbol's place among the prices, or -1 until it is known.
  int stream;
  // symbol minutes bars, which head the muscle's question and our answer alike.
  string subject;
};

class ChartRequests {
 private:
  ChartRequest m_requests[];
  long m_ticket;

 public:
  ChartRequests() : m_ticket(0) {}

  void Clear() { ArrayResize(m_requests, 0); }

  // CHART symbol minutes bars.
  void Ask(const string &fields[]) {
    // From the clock, so that it differs from those of an Expert Advisor that ran before.
    m_ticket = (SteadyMs() * 1000 > m_ticket ? SteadyMs() * 1000 : m_ticket) + 1;
    const int index = ArraySize(m_requests);
    ArrayResize(m_requests, index + 1, 64);
    m_requests[index].ticket = m_ticket;
    m_requests[index].symbol = FromWord(fields[1]);
    m_requests[index].stream = -1;
    m_requests[index].subject = " " + fields[1] + " " + fields[2] + " " + fields[3];
  }

  // A symbol has no history to give until it is selected and quoted.
  string RequestLines() {
    string lines = "";
    for (int i = 0; i < ArraySize(m_requests); i++) {
      if (m_requests[i].stream < 0) m_requests[i].stream = g_prices.Find(m_requests[i].symbol);
      if (!g_prices.IsListed(m_requests[i].stream)) continue;
      lines += "\nCHART" + Whole(m_requests[i].ticket) + m_requests[i].subject;
    }
    return lines;
  }

  void Take(const long ticket, const string rows) {
    const int last = ArraySize(m_requests) - 1;
    for (int i = 0; i <= last; i++) {
      if (m_requests[i].ticket != ticket) continue;
      g_link.Send("CHART" + m_requests[i].subject + rows);
      m_requests[i] = m_requests[last];
      ArrayResize(m_requests, last, 64);
      return;
    }
  }
};

ChartRequests g_chart_requests;
