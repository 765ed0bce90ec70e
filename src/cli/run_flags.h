// The flags that every solving command has, and the running of one job under them.
#pragma once

#include "cli/command.h"
#include "mendfield/model.h"

namespace mendfield::cli {

struct RunFlags {
  /// --threads, --device, --seed, --json and --quiet.
  void add_to(Command& command);

  /// Calls `job` with these options, a progress bar and Ctrl-C, and then prints its summary.
  void run(const std::function<Summary(const RunOptions&)>& job) const;

  /// As `run`, and saves the model. Whether `output` can be written is checked before the training.
  void train(const std::filesystem::path& output,
             const std::function<TrainingResult(const RunOptions&)>& job) const;

  RunOptions options;
  bool json = false;
  bool quiet = false;
};

/// Throws unless the file's folder exists and can be written to, and the file is none of `inputs`.
void require_writable(const std::filesystem::path& output,
                      const std::vector<std::filesystem::path>& inputs = {});

}  // namespace mendfield::cli
