#include "cli/console.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <mutex>
#include <utility>

#include "core/platform.h"
#include "io/printable.h"

namespace mendfield::cli {
namespace {

std::mutex console_mutex;
bool bar_is_showing = false;
std::atomic<int> deferred_signal = 0;

/// Replaces the progress bar. A log that cannot be written does not stop the work.
void write_over_bar(const std::string& text) {
  if (std::exchange(bar_is_showing, false)) std::fputs("\r\x1b[K", stderr);
  std::fputs(text.c_str(), stderr);
}

std::string clock_time(double seconds) {
  const auto whole = static_cast<std::int64_t>(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

void print_note(std::string_view message) {
  const std::string line = io::printable(message);
  const std::scoped_lock lock(console_mutex);
  write_over_bar(line + '\n');
}

void print_error(std::string_view message) { print_note(fmt::format("mendfield: {}", message)); }

std::string describe(const std::exception& error) {
  return dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? "out of memory" : error.what();
}

ProgressBar::~ProgressBar() {
  const std::scoped_lock lock(console_mutex);
  write_over_bar("");
}

void ProgressBar::show(const Progress& progress) {
  using namespace std::chrono_literals;
  constexpr std::int64_t kBarWidth = 24;
  static const bool terminal = platform::is_terminal(stderr);
  const std::scoped_lock lock(console_mutex);
  const auto now = Clock::now();
  if (progress.stage != stage_ || progress.done < done_at_start_) {
    stage_ = progress.stage;
    stage_start_ = now;
    done_at_start_ = progress.done;
  }
  if (now - last_shown_ < (terminal ? 100ms : 10s) || progress.total <= 0) return;
  last_shown_ = now;

  const auto filled = std::clamp<std::int64_t>(kBarWidth * progress.done / progress.total, 0, kBarWidth);
  std::string line = fmt::format("{} [{:<{}}] {}/{}", stage_, std::string(filled, '='), kBarWidth,
                                 progress.done, progress.total);
  if (progress.done > done_at_start_) {
    const double each = std::chrono::duration<double>(now - stage_start_).count() /
                        static_cast<double>(progress.done - done_at_start_);
    line += fmt::format(", {} left", clock_time(each * static_cast<double>(progress.total - progress.done)));
  }
  write_over_bar(terminal ? line : line + '\n');
  bar_is_showing = terminal;
}

void defer_interrupts() {
  const auto defer = [](int signal) {
    deferred_signal = signal;
    std::signal(signal, SIG_DFL);
  };
  std::signal(SIGINT, defer);
  std::signal(SIGTERM, defer);
  platform::survive_file_size_limit();
}

bool interrupted() { return deferred_signal != 0; }

void deliver_interrupt() {
  if (interrupted()) std::raise(deferred_signal);
}

}  // namespace mendfield::cli
