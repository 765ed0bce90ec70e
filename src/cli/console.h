// Standard error: messages and one line of progress. Any thread may write.
#pragma once

#include <chrono>
#include <string>

#include "mendfield/run.h"

namespace mendfield::cli {

/// One line, after the program's name.
void print_error(std::string_view message);
void print_note(std::string_view message);

/// The message of an exception, in words for a user.
std::string describe(const std::exception& error);

/// A bar with the time left on a terminal, and a line every ten seconds in a log.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  std::string stage_;
  std::int64_t done_at_start_ = 0;
  Clock::time_point stage_start_;
  Clock::time_point last_shown_ = Clock::now();
};

/// From now on, SIGINT and SIGTERM only make `interrupted` true, so that a file being written is finished.
/// A second signal ends the program at once.
void defer_interrupts();
bool interrupted();
/// Ends the program by the deferred signal, if there was one, so that a shell's loop stops too.
void deliver_interrupt();

}  // namespace mendfield::cli
