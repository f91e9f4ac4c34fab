// For each symbol that we hold: by when the firm wants it flat, and when it bans closing it.
// The muscle works them out, and the guard keeps to them while the muscle is silent.

#include "Clock.mqh"
#include "Files.mqh"

class Cutoffs {
 private:
  string m_file;
  // The message as it came, so the first is its head.
  string m_rows[];
  // Each row's, since every position is looked up in every row.
  string m_symbols[];

  void Split(const string text) {
    ArrayResize(m_rows, 0);
    StringSplit(text, ';', m_rows);
    ArrayResize(m_symbols, ArraySize(m_rows));
    for (int row = 0; row < ArraySize(m_rows); row++) {
      const int end = StringFind(m_rows[row], " ");
      m_symbols[row] = "";
      if (end > 0) m_symbols[row] = FromWord(StringSubstr(m_rows[row], 0, end));
    }
  }

  // symbol close_at, and then each ban's from and until. Each trade on a symbol has a row.
  int ReadRow(const int row, const string symbol, string &fields[]) const {
    return m_symbols[row] == symbol ? StringSplit(m_rows[row], ' ', fields) : 0;
  }

 public:
  Cutoffs() : m_file("") {}

  void Load(const long login) {
    m_file = IntegerToString(login) + "-cutoffs.txt";
    string text;
    ReadText(m_file, text);
    Split(text);
  }

  void Take(const string line) {
    Split(line);
    if (!ReplaceText(m_file, line)) Print("RickBrain: cannot write ", PathOf(m_file));
  }

  bool IsDue(const string symbol) const {
    string fields[];
    for (int row = 1; row < ArraySize(m_rows); row++) {
      const long close_at = ReadRow(row, symbol, fields) > 1 ? StringToInteger(fields[1]) : 0;
      if (close_at > 0 && close_at <= ServerSeconds()) return true;
    }
    return false;
  }

  // Now, or within so many seconds.
  bool BansClosing(const string symbol, const long within_seconds) const {
    string fields[];
    const long now = ServerSeconds();
    for (int row = 1; row < ArraySize(m_rows); row++) {
      const int count = ReadRow(row, symbol, fields);
      for (int i = 2; i + 1 < count; i += 2) {
        const bool has_begun = StringToInteger(fields[i]) <= now + within_seconds;
        if (has_begun && now <= StringToInteger(fields[i + 1])) return true;
      }
    }
    return false;
  }
};

Cutoffs g_cutoffs;
