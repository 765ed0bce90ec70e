#include "cli/run_flags.h"

#include "cli/console.h"
#include "cli/report.h"
#include "core/check.h"
#include "core/platform.h"
#include "io/formats.h"

namespace mendfield::cli {

void RunFlags::add_to(Command& command) {
  command.section("Running");
  command.option("--threads", options.threads, "0 uses every core; the result does not depend on it");
  command.choice<Device>("--device", options.device, {{"cpu", Device::cpu}, {"cuda", Device::cuda}},
                         "Where to run");
  command.option("--seed", options.seed, "Of the random numbers");
  command.flag("--json", json, "Print the summary on standard output");
  command.flag("-q,--quiet", quiet, "Print no progress and no notes");
}

void RunFlags::run(const std::function<Summary(const RunOptions&)>& job) const {
  ProgressBar bar;
  RunOptions watched = options;
  watched.progress = [&](const Progress& progress) {
    if (!quiet) bar.show(progress);
    return !interrupted();
  };
  const Summary summary = job(watched);
  if (!quiet) {
    for (const std::string& assumption : summary.assumptions) print_note(assumption);
    std::string figures;
    for (const auto& [name, value] : summary.figures) figures += fmt::format(", {} {:.7g}", name, value);
    print_note(fmt::format("{} in {:.3f} s{}", to_string(summary.stop_reason), summary.seconds, figures));
  }
  if (json) fmt::print("{}", to_json(summary));
}

void RunFlags::train(const std::filesystem::path& output,
                     const std::function<TrainingResult(const RunOptions&)>& job) const {
  require(io::find_format(output) == nullptr, "{}: that names an image; a model's name ends in .safetensors",
          output.string());
  require_writable(output);
  run([&](const RunOptions& watched) {
    const TrainingResult result = job(watched);
    result.model.save(output);
    return result.summary;
  });
}

void require_writable(const std::filesystem::path& output, const std::vector<std::filesystem::path>& inputs) {
  std::error_code ignored;
  for (const auto& input : inputs) {
    require(!equivalent(output, input, ignored), "{}: it is an input, and inputs are never overwritten",
            output.string());
  }
  require(!is_directory(output, ignored), "{}: a folder, where a file is needed", output.string());
  if (!platform::may_create_files_in(behind_links(output).parent_path())) {
    fail_on_file(output, "write", {errno, std::generic_category()});
  }
}

}  // namespace mendfield::cli
