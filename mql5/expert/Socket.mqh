// Lines over a loopback socket. No call here waits long, since a wait would also stop the guard.

#include "Clock.mqh"
#include "Text.mqh"

const uint CONNECT_TIMEOUT_MS = 200;
const uint SEND_TIMEOUT_MS = 200;
// Zero would mean two minutes.
const uint READ_TIMEOUT_MS = 10;
const int CHUNK_BYTES = 16384;
// The longest line gives each of hundreds of positions a fortnight's bans on closing.
const int INBOX_BYTES_MAX = 8388608;
const int OUTBOX_BYTES_MAX = 67108864;
const int OUTBOX_BYTES_BUSY = 262144;

class LineSocket {
 private:
  int m_handle;
  uchar m_inbox[];
  int m_error;
  bool m_has_timed_out;
  int m_taken;
  uchar m_outbox[];

  void DropFront(uchar &bytes[], const int count) {
    if (count >= ArraySize(bytes)) ArrayResize(bytes, 0);
    else if (count > 0) ArrayRemove(bytes, 0, (uint)count);
  }

  void Append(uchar &bytes[], const uchar &more[], const int count) {
    const int size = ArraySize(bytes);
    ArrayResize(bytes, size + count, size + CHUNK_BYTES);
    ArrayCopy(bytes, more, size, 0, count);
  }

  bool HoldsPartOfLine() const {
    const int size = ArraySize(m_inbox);
    return size > 0 && m_inbox[size - 1] != '\n';
  }

  bool Fail() {
    if (m_error == 0) m_error = GetLastError();
    return false;
  }

 public:
  LineSocket() : m_handle(INVALID_HANDLE), m_error(0), m_has_timed_out(false), m_taken(0) {}

  bool IsOpen() const { return m_handle != INVALID_HANDLE; }

  bool IsBusy() const { return ArraySize(m_outbox) > OUTBOX_BYTES_BUSY; }

  // The terminal's first error on this connection, or 0.
  int Error() const { return m_error; }

  // The terminal may call it open after a timeout, so only an answer shows that it is.
  bool Open(const int port) {
    Close();
    ResetLastError();
    m_handle = SocketCreate();
    const bool is_open = IsOpen() &&
                         SocketConnect(m_handle, "127.0.0.1", (uint)port, CONNECT_TIMEOUT_MS) &&
                         SocketTimeouts(m_handle, SEND_TIMEOUT_MS, READ_TIMEOUT_MS);
    m_error = GetLastError();
    if (!is_open) Close();
    return is_open;
  }

  void Close() {
    if (IsOpen()) SocketClose(m_handle);
    m_handle = INVALID_HANDLE;
    m_has_timed_out = false;
    m_taken = 0;
    ArrayFree(m_inbox);
    ArrayFree(m_outbox);
  }

  // False if the connection has failed. Lines that came before that can still be taken.
  // A peer that has closed shows only at a write.
  bool Receive() {
    DropFront(m_inbox, m_taken);
    m_taken = 0;
    uchar chunk[];
    Budget budget;
    while (ArraySize(m_inbox) <= INBOX_BYTES_MAX) {
      const uint waiting = SocketIsReadable(m_handle);
      // An empty socket may claim one byte, and then the read times out. No line is that short.
      if (waiting == 0 || (waiting == 1 && !HoldsPartOfLine()) || budget.IsSpent()) return true;
      ResetLastError();
      const int count = SocketRead(m_handle, chunk, waiting, READ_TIMEOUT_MS);
      if (count <= 0) {
        m_has_timed_out = true;
        return count == 0 || waiting == 1 || Fail();
      }
      Append(m_inbox, chunk, count);
    }
    return false;
  }

  bool TakeLine(string &line) {
    for (int end = m_taken; end < ArraySize(m_inbox); end++) {
      if (m_inbox[end] != '\n') continue;
      line = "";
      if (end > m_taken) line = CharArrayToString(m_inbox, m_taken, end - m_taken, CP_UTF8);
      m_taken = end + 1;
      return true;
    }
    return false;
  }

  void Send(const string line) {
    if (!IsOpen()) return;
    uchar bytes[];
    const int count = ToBytes(line + "\n", bytes);
    Append(m_outbox, bytes, count);
  }

  // Writes what the socket will take now. False once the peer is gone, or has stopped reading.
  bool Flush() {
    int sent = 0;
    uchar chunk[];
    Budget budget;
    while (sent < ArraySize(m_outbox) && !budget.IsSpent()) {
      ResetLastError();
      if (!SocketIsWritable(m_handle)) {
        // Full, or closed. Once a read has timed out, a sound socket may call itself closed too.
        if (!m_has_timed_out && !SocketIsConnected(m_handle)) return Fail();
        break;
      }
      const int left = ArraySize(m_outbox) - sent;
      const int size = ArrayCopy(chunk, m_outbox, 0, sent, left < CHUNK_BYTES ? left : CHUNK_BYTES);
      const int count = SocketSend(m_handle, chunk, (uint)size);
      if (count < 0) return Fail();
      // It will take them later.
      if (count == 0) break;
      sent += count;
    }
    DropFront(m_outbox, sent);
    return ArraySize(m_outbox) <= OUTBOX_BYTES_MAX;
  }
};
