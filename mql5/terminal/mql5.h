// The part of the terminal's API that RickBrain uses. Each property has its own enum, so
// asking for a double as an integer fails to compile here as it does in MetaEditor.
#pragma once

#include "language.h"

// clang-format off
enum { INIT_SUCCEEDED, INIT_FAILED };
enum { ERR_FUNCTION_NOT_ALLOWED = 4014, ERR_MARKET_NOT_SELECTED = 4302, ERR_HISTORY_NOT_FOUND = 4401,
       ERR_HISTORY_TIMEOUT = 4403, ERR_HISTORY_BARS_LIMIT = 4404,
       ERR_GLOBALVARIABLE_NOT_FOUND = 4501, ERR_NETSOCKET_INVALIDHANDLE = 5270,
       ERR_NETSOCKET_TOO_MANY_OPENED = 5271, ERR_NETSOCKET_CANNOT_CONNECT = 5272,
       ERR_NETSOCKET_IO_ERROR = 5273, ERR_CALENDAR_TIMEOUT = 5401, ERR_CALENDAR_NO_DATA = 5402 };
enum { FILE_READ = 1, FILE_WRITE = 2, FILE_BIN = 4, FILE_SHARE_READ = 128, FILE_REWRITE = 512 };
enum { TRADE_RETCODE_REQUOTE = 10004, TRADE_RETCODE_PLACED = 10008, TRADE_RETCODE_DONE = 10009,
       TRADE_RETCODE_DONE_PARTIAL = 10010, TRADE_RETCODE_INVALID = 10013,
       TRADE_RETCODE_INVALID_VOLUME = 10014, TRADE_RETCODE_INVALID_PRICE = 10015,
       TRADE_RETCODE_INVALID_STOPS = 10016, TRADE_RETCODE_TRADE_DISABLED = 10017,
       TRADE_RETCODE_MARKET_CLOSED = 10018, TRADE_RETCODE_NO_MONEY = 10019,
       TRADE_RETCODE_PRICE_CHANGED = 10020, TRADE_RETCODE_PRICE_OFF = 10021,
       TRADE_RETCODE_INVALID_EXPIRATION = 10022, TRADE_RETCODE_ORDER_CHANGED = 10023,
       TRADE_RETCODE_NO_CHANGES = 10025, TRADE_RETCODE_SERVER_DISABLES_AT = 10026,
       TRADE_RETCODE_CLIENT_DISABLES_AT = 10027, TRADE_RETCODE_FROZEN = 10029,
       TRADE_RETCODE_INVALID_FILL = 10030, TRADE_RETCODE_CONNECTION = 10031,
       TRADE_RETCODE_LIMIT_VOLUME = 10034, TRADE_RETCODE_INVALID_ORDER = 10035,
       TRADE_RETCODE_POSITION_CLOSED = 10036, TRADE_RETCODE_INVALID_CLOSE_VOLUME = 10038,
       TRADE_RETCODE_LONG_ONLY = 10042, TRADE_RETCODE_SHORT_ONLY = 10043,
       TRADE_RETCODE_CLOSE_ONLY = 10044, TRADE_RETCODE_HEDGE_PROHIBITED = 10046 };
enum { SYMBOL_TRADE_MODE_DISABLED, SYMBOL_TRADE_MODE_LONGONLY, SYMBOL_TRADE_MODE_SHORTONLY,
       SYMBOL_TRADE_MODE_CLOSEONLY, SYMBOL_TRADE_MODE_FULL };
enum { SYMBOL_ORDER_MARKET = 1, SYMBOL_ORDER_SL = 16, SYMBOL_ORDER_TP = 32 };
enum { SYMBOL_FILLING_FOK = 1, SYMBOL_FILLING_IOC = 2 };
enum { SYMBOL_TRADE_EXECUTION_INSTANT = 1, SYMBOL_TRADE_EXECUTION_MARKET = 2 };
enum { ACCOUNT_TRADE_MODE_DEMO = 0, ACCOUNT_TRADE_MODE_REAL = 2 };
enum { ACCOUNT_MARGIN_MODE_RETAIL_NETTING = 0, ACCOUNT_MARGIN_MODE_RETAIL_HEDGING = 2 };
enum { POSITION_TYPE_BUY, POSITION_TYPE_SELL };
enum { DEAL_TYPE_BUY, DEAL_TYPE_SELL, DEAL_TYPE_BALANCE, DEAL_TYPE_CREDIT, DEAL_TYPE_BONUS = 6 };
enum { DEAL_ENTRY_IN, DEAL_ENTRY_OUT };
enum { DEAL_REASON_CLIENT = 0, DEAL_REASON_EXPERT = 3, DEAL_REASON_SL = 4, DEAL_REASON_TP = 5,
       DEAL_REASON_ROLLOVER = 7, DEAL_REASON_VMARGIN = 8 };
enum { ORDER_STATE_PLACED = 1, ORDER_STATE_CANCELED = 2, ORDER_STATE_FILLED = 4 };
constexpr uint COPY_TICKS_ALL = ~0u;

enum ENUM_TIMEFRAMES { PERIOD_M5 = 5, PERIOD_M15 = 15, PERIOD_M30 = 30, PERIOD_H1 = 16385,
       PERIOD_H4 = 16388, PERIOD_D1 = 16408 };
enum ENUM_DAY_OF_WEEK : int { SUNDAY };
enum ENUM_SYMBOL_SWAP_MODE { SYMBOL_SWAP_MODE_DISABLED, SYMBOL_SWAP_MODE_POINTS,
       SYMBOL_SWAP_MODE_CURRENCY_SYMBOL, SYMBOL_SWAP_MODE_CURRENCY_MARGIN,
       SYMBOL_SWAP_MODE_CURRENCY_DEPOSIT, SYMBOL_SWAP_MODE_INTEREST_CURRENT,
       SYMBOL_SWAP_MODE_INTEREST_OPEN };
enum ENUM_SYMBOL_CALC_MODE { SYMBOL_CALC_MODE_FOREX = 0, SYMBOL_CALC_MODE_CFD = 2 };
enum ENUM_ORDER_TYPE { ORDER_TYPE_BUY, ORDER_TYPE_SELL };
enum ENUM_ORDER_TYPE_FILLING { ORDER_FILLING_FOK, ORDER_FILLING_IOC, ORDER_FILLING_RETURN };
enum ENUM_TRADE_REQUEST_ACTIONS { TRADE_ACTION_DEAL = 1, TRADE_ACTION_SLTP = 6, TRADE_ACTION_REMOVE = 8 };
enum ENUM_CALENDAR_EVENT_IMPORTANCE { CALENDAR_IMPORTANCE_LOW = 1, CALENDAR_IMPORTANCE_HIGH = 3 };
enum ENUM_CALENDAR_EVENT_TIMEMODE { CALENDAR_TIMEMODE_DATETIME, CALENDAR_TIMEMODE_DATE };

enum ENUM_TERMINAL_INFO_INTEGER { TERMINAL_CONNECTED, TERMINAL_TRADE_ALLOWED, TERMINAL_MAXBARS };
enum ENUM_MQL_INFO_INTEGER { MQL_TRADE_ALLOWED };
enum ENUM_ACCOUNT_INFO_INTEGER { ACCOUNT_LOGIN, ACCOUNT_TRADE_MODE, ACCOUNT_MARGIN_MODE,
       ACCOUNT_TRADE_ALLOWED, ACCOUNT_TRADE_EXPERT, ACCOUNT_CURRENCY_DIGITS };
enum ENUM_ACCOUNT_INFO_DOUBLE { ACCOUNT_BALANCE, ACCOUNT_CREDIT, ACCOUNT_EQUITY, ACCOUNT_MARGIN };
enum ENUM_ACCOUNT_INFO_STRING { ACCOUNT_SERVER, ACCOUNT_CURRENCY };
enum ENUM_SYMBOL_INFO_INTEGER { SYMBOL_DIGITS, SYMBOL_TIME, SYMBOL_TRADE_STOPS_LEVEL,
       SYMBOL_FILLING_MODE, SYMBOL_TRADE_EXEMODE, SYMBOL_TRADE_MODE, SYMBOL_SWAP_MODE,
       SYMBOL_SWAP_ROLLOVER3DAYS, SYMBOL_SELECT, SYMBOL_VISIBLE,
       SYMBOL_TRADE_FREEZE_LEVEL, SYMBOL_ORDER_MODE,
       SYMBOL_TRADE_CALC_MODE };
enum ENUM_SYMBOL_INFO_DOUBLE { SYMBOL_BID, SYMBOL_ASK, SYMBOL_POINT, SYMBOL_TRADE_TICK_SIZE,
       SYMBOL_TRADE_TICK_VALUE_LOSS, SYMBOL_TRADE_CONTRACT_SIZE, SYMBOL_VOLUME_MIN,
       SYMBOL_VOLUME_STEP, SYMBOL_VOLUME_MAX, SYMBOL_VOLUME_LIMIT, SYMBOL_SWAP_LONG,
       SYMBOL_SWAP_SHORT, SYMBOL_SWAP_SUNDAY, SYMBOL_SWAP_MONDAY, SYMBOL_SWAP_TUESDAY,
       SYMBOL_SWAP_WEDNESDAY, SYMBOL_SWAP_THURSDAY, SYMBOL_SWAP_FRIDAY, SYMBOL_SWAP_SATURDAY };
enum ENUM_SYMBOL_INFO_STRING { SYMBOL_CURRENCY_BASE, SYMBOL_CURRENCY_PROFIT, SYMBOL_CURRENCY_MARGIN };
enum ENUM_POSITION_PROPERTY_INTEGER { POSITION_TICKET, POSITION_IDENTIFIER, POSITION_MAGIC,
       POSITION_TYPE, POSITION_TIME_MSC };
enum ENUM_POSITION_PROPERTY_DOUBLE { POSITION_VOLUME, POSITION_PRICE_OPEN, POSITION_SL, POSITION_TP,
       POSITION_SWAP, POSITION_PROFIT };
enum ENUM_POSITION_PROPERTY_STRING { POSITION_SYMBOL, POSITION_COMMENT };
enum ENUM_ORDER_PROPERTY_INTEGER { ORDER_MAGIC, ORDER_STATE, ORDER_TYPE, ORDER_POSITION_ID };
enum ENUM_ORDER_PROPERTY_DOUBLE { ORDER_VOLUME_INITIAL, ORDER_VOLUME_CURRENT };
enum ENUM_ORDER_PROPERTY_STRING { ORDER_SYMBOL, ORDER_COMMENT };
enum ENUM_DEAL_PROPERTY_INTEGER { DEAL_ORDER, DEAL_TIME_MSC, DEAL_TYPE, DEAL_ENTRY, DEAL_REASON,
       DEAL_POSITION_ID, DEAL_MAGIC };
enum ENUM_DEAL_PROPERTY_DOUBLE { DEAL_VOLUME, DEAL_PRICE, DEAL_PROFIT, DEAL_COMMISSION, DEAL_FEE,
       DEAL_SWAP };
enum ENUM_DEAL_PROPERTY_STRING { DEAL_SYMBOL, DEAL_COMMENT };

struct MqlTick { double bid, ask; long time_msc; };
struct MqlRates { datetime time; double open, high, low, close; long tick_volume; int spread; };
struct MqlTradeRequest {
  ENUM_TRADE_REQUEST_ACTIONS action; ulong magic, order; string symbol; double volume, price, sl, tp;
  ulong deviation; ENUM_ORDER_TYPE type; ENUM_ORDER_TYPE_FILLING type_filling; string comment;
  ulong position;
};
struct MqlTradeResult { uint retcode; ulong deal, order; double volume, price; };
struct MqlTradeTransaction {};
struct MqlCalendarValue { ulong event_id; datetime time; };
struct MqlCalendarEvent {
  ENUM_CALENDAR_EVENT_IMPORTANCE importance; ENUM_CALENDAR_EVENT_TIMEMODE time_mode;
  ulong country_id; string event_code, name;
};
struct MqlCalendarCountry { string currency; };
// clang-format on

// The terminal finds an input by its name.
#define input
extern "C" {
void OnStart();
int OnInit();
void OnDeinit(int reason);
void OnTimer();
void OnTradeTransaction(const MqlTradeTransaction &, const MqlTradeRequest &,
                        const MqlTradeResult &);
}

void Show(const char *where, const string &text);
inline string Printed(const string &text) { return text; }
inline string Printed(long number) { return IntegerToString(number); }
template <class... Parts>
void Print(const Parts &...parts) {
  Show("log", (Printed(parts) + ...));
}
template <class... Parts>
void Alert(const Parts &...parts) {
  Show("alert", (Printed(parts) + ...));
}
inline void Comment(const string &text) { Show("chart", text); }

int GetLastError();
void ResetLastError();
bool IsStopped();
void Sleep(int duration_ms);
bool EventSetMillisecondTimer(int period_ms);
void EventKillTimer();
ulong GetTickCount64();
datetime TimeGMT();
datetime TimeCurrent();
datetime TimeTradeServer();

bool GlobalVariableCheck(const string &name);
bool GlobalVariableTemp(const string &name);
double GlobalVariableGet(const string &name);
datetime GlobalVariableSet(const string &name, double value);

bool FileIsExist(const string &name);
int FileOpen(const string &name, int flags);
ulong FileSize(int file);
bool FileSeek(int file, long offset, int origin);
uint FileReadArray(int file, Array<uchar> &bytes, int start, int count);
uint FileWriteArray(int file, const Array<uchar> &bytes, int start, int count);
void FileFlush(int file);
void FileClose(int file);
bool FileMove(const string &from, int common, const string &to, int flags);

int SocketCreate();
bool SocketConnect(int socket, const string &server, uint port, uint timeout_ms);
bool SocketTimeouts(int socket, uint send_ms, uint receive_ms);
bool SocketIsConnected(int socket);
bool SocketIsWritable(int socket);
uint SocketIsReadable(int socket);
int SocketRead(int socket, Array<uchar> &bytes, uint most, uint timeout_ms);
int SocketSend(int socket, const Array<uchar> &bytes, uint count);
bool SocketClose(int socket);

int TerminalInfoInteger(ENUM_TERMINAL_INFO_INTEGER property);
int MQLInfoInteger(ENUM_MQL_INFO_INTEGER property);
long AccountInfoInteger(ENUM_ACCOUNT_INFO_INTEGER property);
double AccountInfoDouble(ENUM_ACCOUNT_INFO_DOUBLE property);
string AccountInfoString(ENUM_ACCOUNT_INFO_STRING property);

int SymbolsTotal(bool selected);
string SymbolName(int index, bool selected);
bool SymbolSelect(const string &symbol, bool select);
long SymbolInfoInteger(const string &symbol, ENUM_SYMBOL_INFO_INTEGER property);
double SymbolInfoDouble(const string &symbol, ENUM_SYMBOL_INFO_DOUBLE property);
string SymbolInfoString(const string &symbol, ENUM_SYMBOL_INFO_STRING property);
bool SymbolInfoTick(const string &symbol, MqlTick &tick);
bool SymbolInfoSessionTrade(const string &symbol, ENUM_DAY_OF_WEEK day, uint index, datetime &from,
                            datetime &to);
string EnumToString(ENUM_SYMBOL_SWAP_MODE mode);
string EnumToString(ENUM_SYMBOL_CALC_MODE mode);
int CopyTicks(const string &symbol, Array<MqlTick> &ticks, uint flags, ulong from_ms, uint count);
int CopyRates(const string &symbol, ENUM_TIMEFRAMES period, datetime newest, int count,
              Array<MqlRates> &bars);
int CalendarValueHistory(Array<MqlCalendarValue> &values, datetime from, datetime to);
bool CalendarEventById(ulong id, MqlCalendarEvent &event);
bool CalendarCountryById(long id, MqlCalendarCountry &country);

[[nodiscard]] bool OrderSend(MqlTradeRequest &request, MqlTradeResult &result);
bool OrderCalcProfit(ENUM_ORDER_TYPE type, const string &symbol, double volume, double open,
                     double close, double &profit);
bool OrderCalcMargin(ENUM_ORDER_TYPE type, const string &symbol, double volume, double price,
                     double &margin);

int PositionsTotal();
ulong PositionGetTicket(int index);
bool PositionSelectByTicket(ulong ticket);
long PositionGetInteger(ENUM_POSITION_PROPERTY_INTEGER property);
double PositionGetDouble(ENUM_POSITION_PROPERTY_DOUBLE property);
string PositionGetString(ENUM_POSITION_PROPERTY_STRING property);

int OrdersTotal();
ulong OrderGetTicket(int index);
bool OrderSelect(ulong ticket);
long OrderGetInteger(ENUM_ORDER_PROPERTY_INTEGER property);
string OrderGetString(ENUM_ORDER_PROPERTY_STRING property);

bool HistorySelect(datetime from, datetime to);
int HistoryDealsTotal();
ulong HistoryDealGetTicket(int index);
long HistoryDealGetInteger(ulong ticket, ENUM_DEAL_PROPERTY_INTEGER property);
double HistoryDealGetDouble(ulong ticket, ENUM_DEAL_PROPERTY_DOUBLE property);
string HistoryDealGetString(ulong ticket, ENUM_DEAL_PROPERTY_STRING property);
int HistoryOrdersTotal();
ulong HistoryOrderGetTicket(int index);
long HistoryOrderGetInteger(ulong ticket, ENUM_ORDER_PROPERTY_INTEGER property);
double HistoryOrderGetDouble(ulong ticket, ENUM_ORDER_PROPERTY_DOUBLE property);
string HistoryOrderGetString(ulong ticket, ENUM_ORDER_PROPERTY_STRING property);
