// Runs a job on one frame or on a folder of them: in parallel, past bad files, resuming, and in shards.
#pragma once

#include "cli/frames.h"
#include "cli/report.h"
#include "cli/run_flags.h"

namespace mendfield::cli {

/// Reads the frame's inputs, solves, and sets each output that the frame has. Every thread calls its own
/// copy, so a mutable one can keep memory from frame to frame.
using FrameJob = std::function<Summary(FrameFiles&, const RunOptions&)>;

/// Prints a last note, from each figure's sum over the frames.
using Conclusion = std::function<void(const Summary& totals)>;

struct BatchFlags {
  /// The flags for folders, then those of RunFlags.
  void add_to(Command& command);
  /// Only those that matter to a job that writes nothing for each frame.
  void add_reading_flags(Command& command);

  /// Prints the summary. Throws, after the other frames are done, if any frame failed.
  void run(const Files& files, const FrameJob& job, const Conclusion& conclude = {}) const;

  /// The frames of this shard that are not done yet, with each failure printed as it happens. The report
  /// lists the frames only if `keep_frames` is set.
  [[nodiscard]] BatchReport run_frames(const FrameList& frames, const FrameJob& job, bool keep_frames) const;

  RunFlags running;
  PairingOptions pairing;
  int jobs = 0;
  int shard = 0;
  int shards = 1;
  bool overwrite = false;
  /// The job remembers its frames. Each sequence then gets a fresh copy of it, and goes through it in order.
  bool sequential = false;

 private:
  /// Frames that one copy of the job takes in order. One that is done is only replayed.
  struct Step {
    std::size_t index;
    bool is_done;
  };
  using Run = std::vector<Step>;

  /// This shard's runs that have a frame to do. Adds those that are done to `skipped`.
  [[nodiscard]] std::vector<Run> plan_runs(const FrameList& frames, std::int64_t& skipped) const;

  std::optional<Command> command_;
};

/// Throws if the run was interrupted or a frame failed.
void require_success(const BatchReport& report);

}  // namespace mendfield::cli
