#include "cli/batch.h"

#include <atomic>
#include <future>
#include <mutex>
#include <set>

#include "cli/console.h"
#include "cli/recipe.h"
#include "cli/sequences.h"
#include "compute/parallel.h"

namespace mendfield::cli {
namespace {

/// The reader names the file that it refuses, but a solver knows no file.
std::string naming_frame(const std::exception& error, const dataset::DatasetFile& lead) {
  const std::string message = describe(error);
  return message.starts_with(lead.path.string() + ": ") ? message
                                                        : fmt::format("{}: {}", lead.path.string(), message);
}

Summary run_frame(const FrameList& frames, std::size_t index, const FrameJob& job, const RunOptions& options,
                  const History& history = {}, bool saves = true) {
  try {
    FrameFiles frame = frames.frame(index);
    Summary summary = job(frame, options);
    if (saves) frames.save(frame, history);
    return summary;
  } catch (const Cancelled&) {
    throw;
  } catch (const UsageError&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(naming_frame(error, frames.lead(index)));
  }
}

/// Collects the frames' outcomes from every thread, and tells the user.
class Tally {
 public:
  Tally(std::int64_t total, bool quiet, bool keep_frames)
      : total_(total), quiet_(quiet), keep_frames_(keep_frames) {
    if (!quiet_) bar_.show({"frames", 0, total_});
  }

  void add(FrameReport frame) {
    const std::scoped_lock lock(mutex_);
    ++(frame.error.empty() ? report_.done : report_.failed);
    if (!frame.error.empty()) print_error(frame.error);
    for (const auto& [name, value] : frame.summary.figures) report_.totals[name] += value;
    for (const std::string& assumption : frame.summary.assumptions) note(frame.input, assumption);
    if (!quiet_) bar_.show({"frames", report_.done + report_.failed, total_});
    if (keep_frames_) report_.frames.push_back(std::move(frame));
  }

  BatchReport finish() {
    if (unshown_ > 0)
      print_note(fmt::format("{} more notes differ from those above only in their numbers; --json lists all.",
                             unshown_));
    std::ranges::sort(report_.frames, {}, &FrameReport::index);
    report_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
    return std::move(report_);
  }

 private:
  /// Shows each note once. Of those that hold a frame's own numbers, which would fill the screen, it shows a
  /// few.
  void note(const std::string& input, const std::string& sentence) {
    constexpr int kMostAlike = 5;
    if (quiet_ || !noted_.insert(sentence).second) return;
    std::string wording = sentence;
    std::erase_if(wording, [](char letter) { return (letter >= '0' && letter <= '9') || letter == '.'; });
    if (++alike_[wording] <= kMostAlike) return print_note(fmt::format("{}: {}", input, sentence));
    ++unshown_;
  }

  std::int64_t total_;
  bool quiet_;
  bool keep_frames_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  ProgressBar bar_;
  BatchReport report_;
  std::set<std::string> noted_;
  std::map<std::string, int> alike_;
  std::int64_t unshown_ = 0;
};

void parse_shard(const std::string& word, BatchFlags& flags) {
  const std::size_t slash = word.find('/');
  flags.shard = io::parse_number<int>(word.substr(0, slash)).value_or(-1);
  flags.shards = slash == std::string::npos ? 0 : io::parse_number<int>(word.substr(slash + 1)).value_or(0);
  if (flags.shards < 1 || flags.shard < 0 || flags.shard > flags.shards) {
    throw UsageError(fmt::format("'{}' is not I/N with I from 0 to N - 1, or from 1 to N", word));
  }
  flags.shard %= flags.shards;
}

}  // namespace

void BatchFlags::add_reading_flags(Command& command) {
  command.section("Folders");
  command.parsed(
      "--shard", "I/N", [this](const std::string& word) { parse_shard(word, *this); },
      "Take every Nth frame; I counts from 0 or from 1");
  command.option("--jobs", jobs, "Frames at once; 0 keeps every thread busy");
  command.option("--max-time-gap", pairing.max_time_gap, "Seconds between files that pair by timestamp");
}

void BatchFlags::add_to(Command& command) {
  command_ = command;
  add_reading_flags(command);
  command.parsed(
      "--format", "EXTENSION",
      [this](const std::string& word) { pairing.extension = word.starts_with('.') ? word : "." + word; },
      "Of the files in an output folder; by default each input's own");
  command.flag("--overwrite", overwrite, "Redo the frames whose outputs exist");
  running.add_to(command);
}

std::vector<BatchFlags::Run> BatchFlags::plan_runs(const FrameList& frames, std::int64_t& skipped) const {
  std::vector<std::vector<std::size_t>> groups = sequential ? sequences_of(frames) : decltype(groups){};
  for (std::size_t index = 0; !sequential && index < frames.size(); ++index) groups.push_back({index});
  if (sequential && groups.size() == 1 && shards > 1)
    throw UsageError("--shard shares out whole sequences under --temporal, and this folder is one sequence");
  std::vector<Run> runs;
  for (std::size_t group = shard; group < groups.size(); group += shards) {
    Run steps;
    // Only frames that have outputs are read, and those before them.
    History history;
    std::size_t read = 0;
    const auto history_so_far = [&] {
      for (; read <= steps.size(); ++read) history = frames.history_with(groups[group][read], history);
      return history;
    };
    for (const std::size_t index : groups[group]) {
      if (interrupted()) throw Cancelled();
      steps.push_back({index, !overwrite && frames.is_done(index, history_so_far)});
    }
    skipped += std::ranges::count(steps, true, &Step::is_done);
    while (!steps.empty() && steps.back().is_done) steps.pop_back();
    if (!steps.empty()) runs.push_back(std::move(steps));
  }
  return runs;
}

BatchReport BatchFlags::run_frames(const FrameList& frames, const FrameJob& job, bool keep_frames) const {
  if (jobs < 0 || running.options.threads < 0) throw UsageError("--jobs and --threads must not be negative");
  std::vector<std::size_t> pending;
  std::int64_t skipped = 0;
  const std::vector<Run> runs = plan_runs(frames, skipped);
  for (const Run& steps : runs) {
    for (const Step& step : steps) {
      if (!step.is_done) pending.push_back(step.index);
    }
  }
  frames.remove_unfinished(pending);

  // Whole frames share the cores better than parts of one. With no limit on threads, one more frame
  // covers the time that the others wait for the disk.
  int cores = 1;
  with_threads(running.options.threads, [&] { cores = thread_count(); });
  const int wanted = jobs > 0 ? jobs : cores + (running.options.threads == 0 ? 1 : 0);
  const int workers = static_cast<int>(std::min<std::size_t>(wanted, runs.size()));
  RunOptions options = running.options;
  options.threads = std::max(1, cores / std::max(workers, 1));
  options.progress = [](const Progress& /*progress*/) { return !interrupted(); };

  Tally tally(std::ssize(pending), running.quiet, keep_frames);
  std::atomic<std::size_t> next = 0;
  const auto take = [&](const Step& step, const FrameJob& own_job, History& history) {
    FrameReport frame{step.index, frames.lead(step.index).path.string()};
    try {
      const History own = frames.history_with(step.index, history);
      frame.summary = run_frame(frames, step.index, own_job, options, own, !step.is_done);
      history = own;
    } catch (const Cancelled&) {
      return;
    } catch (const std::exception& error) {
      frame.error = error.what();
    }
    if (!step.is_done || !frame.error.empty()) tally.add(std::move(frame));
  };
  const auto work = [&] {
    FrameJob own_job = job;
    for (std::size_t i = next++; i < runs.size() && !interrupted(); i = next++) {
      if (sequential) own_job = job;
      History history;
      for (const Step& step : runs[i]) {
        if (!interrupted()) take(step, own_job, history);
      }
    }
  };
  std::vector<std::future<void>> threads(workers);
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) thread.get();
  BatchReport report = tally.finish();
  report.skipped = skipped;
  return report;
}

void BatchFlags::run(const Files& files, const FrameJob& job, const Conclusion& conclude) const {
  const FrameList frames(files, pairing, [&] { return recipe_of(command_.value().given(), files); });
  if (!frames.is_folder()) {
    if (shards > 1) throw UsageError("--shard needs a folder of frames");
    Summary summary;
    running.run([&](const RunOptions& options) { return summary = run_frame(frames, 0, job, options); });
    if (conclude && !running.quiet) conclude(summary);
    return;
  }
  const BatchReport report = run_frames(frames, job, running.json);
  if (!running.quiet) {
    Summary totals;
    for (const auto& [name, value] : report.totals) totals.figures.push_back({name, value});
    if (conclude) conclude(totals);
    print_note(
        fmt::format("{} frames in {:.1f} s{}", report.done, report.seconds,
                    report.skipped == 0
                        ? ""
                        : fmt::format("; {} were done before (--overwrite redoes them)", report.skipped)));
  }
  if (running.json) fmt::print("{}", to_json(report));
  require_success(report);
}

void require_success(const BatchReport& report) {
  if (interrupted()) throw Cancelled();
  if (report.failed > 0) {
    throw Error(fmt::format("{} of {} frames failed", report.failed, report.failed + report.done));
  }
}

}  // namespace mendfield::cli
