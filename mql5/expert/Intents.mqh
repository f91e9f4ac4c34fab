// Every order that the muscle has asked for, on disk before it is sent, so that none is sent twice.

#include "Clock.mqh"
#include "Files.mqh"

// Far longer than a position is held. An older intent has expired anyway.
const long INTENT_KEPT_DAYS = 90;
const int INTENT_FIELDS = 7;

struct Intent {
  long id;
  // BUY, SELL, CLOSE, STOP or CANCEL; or VOID for an id that was asked about before it ever came.
  string verb;
  long utc_seconds;
  double stop;
  // Zero until OrderSend has returned.
  long retcode;
  long order;
};

bool IsEntry(const string verb) { return verb == "BUY" || verb == "SELL"; }

void NewIntent(Intent &intent, const long id, const string verb) {
  intent.id = id;
  intent.verb = verb;
  intent.utc_seconds = UtcSeconds();
  intent.stop = 0;
  intent.retcode = 0;
  intent.order = 0;
}

// Brokers may blank the magic number or the comment, so an order carries its id in both.
string CommentFor(const long id) { return "RickBrain" + Whole(id); }

class IntentFile {
 private:
  string m_name;
  bool m_loaded;
  Intent m_intents[];

  // A line starts with its line break and ends with a mark, so a torn one spoils no other.
  string LineOf(const Intent &intent) const {
    return "\n" + IntegerToString(intent.id) + Word(intent.verb) + Whole(intent.utc_seconds) +
           Decimal(intent.stop) + Whole(intent.retcode) + Whole(intent.order) + " .";
  }

  void Remember(const Intent &intent) {
    int index = ArraySize(m_intents) - 1;
    // An outcome directly follows its intent.
    if (index < 0 || m_intents[index].id != intent.id) index++;
    ArrayResize(m_intents, index + 1, 256);
    m_intents[index] = intent;
  }

  void RememberLine(const string line) {
    string fields[];
    if (StringSplit(line, ' ', fields) != INTENT_FIELDS || fields[6] != ".") return;
    Intent intent;
    NewIntent(intent, StringToInteger(fields[0]), fields[1]);
    intent.utc_seconds = StringToInteger(fields[2]);
    intent.stop = StringToDouble(fields[3]);
    intent.retcode = StringToInteger(fields[4]);
    intent.order = StringToInteger(fields[5]);
    if (UtcSeconds() - intent.utc_seconds < INTENT_KEPT_DAYS * DAY_SECONDS) Remember(intent);
  }

 public:
  IntentFile() : m_name(""), m_loaded(false) {}

  bool IsLoaded() const { return m_loaded; }

  void Load(const long login) {
    m_name = IntegerToString(login) + "-intents.txt";
    ArrayResize(m_intents, 0);
    string text;
    m_loaded = ReadText(m_name, text);
    string lines[];
    const int count = StringSplit(text, '\n', lines);
    for (int i = 0; i < count; i++) RememberLine(lines[i]);
    string kept = "";
    for (int i = 0; i < ArraySize(m_intents); i++) kept += LineOf(m_intents[i]);
    if (m_loaded && kept != text) ReplaceText(m_name, kept);
  }

  // False if it is only in memory.
  bool Record(const Intent &intent) {
    Remember(intent);
    return m_loaded && AppendText(m_name, LineOf(intent));
  }

  bool Find(const long id, Intent &found) const {
    for (int i = ArraySize(m_intents) - 1; i >= 0; i--) {
      if (m_intents[i].id != id) continue;
      found = m_intents[i];
      return true;
    }
    return false;
  }

  // The entry that opened the selected position, whose identifier is that order's ticket.
  bool FindEntry(Intent &found) const {
    const long identifier = PositionGetInteger(POSITION_IDENTIFIER);
    const long magic = PositionGetInteger(POSITION_MAGIC);
    for (int i = ArraySize(m_intents) - 1; i >= 0; i--) {
      const bool opened_it = m_intents[i].order == identifier || m_intents[i].id == magic;
      if (!opened_it || !IsEntry(m_intents[i].verb)) continue;
      found = m_intents[i];
      return true;
    }
    return false;
  }
};

IntentFile g_intents;

// The muscle's ids have bit 62 set. People choose small magic numbers.
bool IsOurMagic(const long magic) { return (magic >> 62) == 1; }

bool IsOurPosition() {
  Intent entry;
  return IsOurMagic(PositionGetInteger(POSITION_MAGIC)) || g_intents.FindEntry(entry);
}
