#include <cstdio>

#include "cli/commands.h"
#include "cli/console.h"

int main(int argc, char** argv) {
  using namespace mendfield::cli;
  constexpr int kFailure = 1;
  constexpr int kBadUsage = 2;
  defer_interrupts();
  int status = 0;
  try {
    run_program(argc, argv, declare_commands);
    if (std::fflush(stdout) != 0) throw std::runtime_error("cannot write to standard output");
  } catch (const UsageError& error) {
    print_error(error.what());
    status = kBadUsage;
  } catch (const std::exception& error) {
    print_error(describe(error));
    status = kFailure;
  }
  deliver_interrupt();
  return status;
}
