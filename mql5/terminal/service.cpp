// Runs the compiled service beside the Expert Advisor. It has a stack of its own, and runs only
// while the rest of the terminal waits for it, so that a scenario always goes alike.
#include <sanitizer/asan_interface.h>
#include <ucontext.h>

#include <iostream>

#include "world.h"

namespace {
// A service that goes round this often without a pause would never make one.
constexpr int CALLS_WITHOUT_PAUSE_MAX = 1'000'000;

struct Side {
  ucontext_t context;
  const void *stack;
  size_t stack_bytes;
};
Side terminal, service;
alignas(16) char service_stack[256 << 10];

void *library = nullptr;
bool has_turn = false;
bool has_ended = false, is_stopped = false, is_killed = false;
bool is_in_call = false;
long wakes_ms = 0;
int calls_without_pause = 0;

// The sanitiser must be told which stack is in use. Its own swapcontext would wipe what it knows.
void hand_over() {
  Side &from = has_turn ? service : terminal, &to = has_turn ? terminal : service;
  const int own_error = last_error;
  volatile bool is_back = false;
  void *frames = nullptr;
  has_turn = !has_turn;
  __sanitizer_start_switch_fiber(has_ended ? nullptr : &frames, to.stack, to.stack_bytes);
  getcontext(&from.context);
  if (!is_back) is_back = true, setcontext(&to.context);
  __sanitizer_finish_switch_fiber(frames, nullptr, nullptr);
  last_error = own_error;
}

void pause(long duration_ms, bool in_call) {
  wakes_ms = world.now_ms + duration_ms;
  is_in_call = in_call;
  calls_without_pause = 0;
  hand_over();
  if (is_killed) throw Killed{};
}

void live() {
  __sanitizer_finish_switch_fiber(nullptr, &terminal.stack, &terminal.stack_bytes);
  try {
    if (!is_killed) reinterpret_cast<void (*)()>(entry_of(library, "OnStart"))();
  } catch (const Killed &) {
  } catch (const CriticalError &error) {
    std::cerr << "The service has died: " << error.what << '\n';
    std::_Exit(1);
  }
  has_ended = true;
  hand_over();
}
}  // namespace

void start_service(const std::string &path) {
  if (library) return;
  library = load_library(path);
  has_ended = is_stopped = is_killed = is_in_call = false;
  wakes_ms = world.now_ms;
  // The last run never returned from its frames.
  ASAN_UNPOISON_MEMORY_REGION(service_stack, sizeof service_stack);
  service.stack = service_stack, service.stack_bytes = sizeof service_stack;
  getcontext(&service.context);
  service.context.uc_stack = {service_stack, 0, sizeof service_stack};
  makecontext(&service.context, live, 0);
}

// The terminal ends by force a service that is blocked.
void stop_service(bool orderly) {
  if (!library) return;
  is_stopped = true, is_killed = !orderly || is_in_call;
  while (!has_ended) hand_over();
  unload_library(std::exchange(library, nullptr));
  drop_files(true);
}

bool in_service() { return has_turn; }

long service_call_ends_ms() { return library && is_in_call ? wakes_ms : NEVER_MS; }

void run_service() {
  if (library && !has_ended && wakes_ms <= world.now_ms) hand_over();
}

// Naps in between are skipped, as if each had overslept.
void pass_time(long until_ms) {
  while (service_call_ends_ms() < until_ms) advance_to(wakes_ms), run_service();
  advance_to(until_ms);
  run_service();
}

void slow_call(const char *name, long duration_ms) {
  if (!in_service() && world.is.expert_may_block) return;
  if (!in_service()) throw CriticalError{std::string(name) + " can block, and so stop the guard"};
  world.slow_calls[name]++;
  if (duration_ms > 0) pause(duration_ms, true);
}

bool IsStopped() {
  if (++calls_without_pause > CALLS_WITHOUT_PAUSE_MAX) throw CriticalError{"it never sleeps"};
  return is_stopped;
}

void Sleep(int duration_ms) {
  if (!in_service()) throw CriticalError{"Sleep would stop the guard"};
  pause(duration_ms, false);
}
