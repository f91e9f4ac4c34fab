// For each symbol that we hold: by when the firm wants it flat, and when it bans closing it.
// The muscle works them out, and the guard keeps to them while the muscle is silent.

#include "Clock.mqh"
#include "Files.mqh"

class Cutoffs {
 private:
  string m_file;
  // The message as it came, so the first is its head.
  string m_rows[];

  // symbol close_at, and then each ban's from and until.
  int Find(const string symbol, string &fields[]) const {
    for (int i = 1; i < ArraySize(m_rows); i++) {
      const int count = StringSplit(m_rows[i], ' ', fields);
      if (count >= 2 && FromWord(fields[0]) == symbol) return count;
    }
    return 0;
  }

 public:
  Cutoffs() : m_file("") {}

  void Load(const long login) {
    m_file = IntegerToString(login) + "-cutoffs.txt";
    string text;
    ReadText(m_file, text);
    ArrayResize(m_rows, 0);
    StringSplit(text, ';', m_rows);
  }

  void Take(const string line) {
    StringSplit(line, ';', m_rows);
    if (!ReplaceText(m_file, line)) Print("RickBrain: cannot write ", PathOf(m_file));
  }

  bool IsDue(const string symbol) const {
    string fields[];
    if (Find(symbol, fields) == 0) return false;
    const long close_at = StringToInteger(fields[1]);
    return close_at > 0 && close_at <= ServerSeconds();
  }

  bool BansClosing(const string symbol) const {
    string fields[];
    const int count = Find(symbol, fields);
    const long now = ServerSeconds();
    for (int i = 2; i + 1 < count; i += 2) {
      if (StringToInteger(fields[i]) <= now && now <= StringToInteger(fields[i + 1])) return true;
    }
    return false;
  }
};

Cutoffs g_cutoffs;
