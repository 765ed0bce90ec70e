// Training examples for the depth models, from folders.
#pragma once

#include <deque>

#include "dataset/dataset.h"
#include "mendfield/example.h"
#include "mendfield/io.h"

namespace mendfield::dataset {

struct ExampleFolderOptions {
  /// By default disparity for files with "disp" or "disparity" in their names, and otherwise depth.
  std::optional<DepthKind> kind{};
  /// What the files of a folder are if no name there says "depth" or "disp".
  bool plain_files_are_depth = false;
  ReadOptions depth_files{};
  ReadOptions photo_files{};
};

/// Owns the pixels that its examples view.
class ExampleSet {
 public:
  /// Adds each depth map with its photo, and with its prior if the folder has any, paired as in dataset.h.
  /// Returns why it left any out, and throws if it left all out.
  std::vector<std::string> add_folder(const std::filesystem::path& folder,
                                      const ExampleFolderOptions& options, const RunOptions& run);
  /// Likewise for a folder in which each map has a better one beside it, with "truth" or "gt" in its name.
  std::vector<std::string> add_folder_with_truth(const std::filesystem::path& folder,
                                                 const ExampleFolderOptions& options, const RunOptions& run);

  [[nodiscard]] std::span<const Example> examples() const { return examples_; }

 private:
  void add_map(const DatasetFile& file, const Role& role, const std::optional<Dataset>& photos,
               const ExampleFolderOptions& options);
  ImageView keep(Array pixels) { return pixels_.emplace_back(std::move(pixels)); }

  std::deque<Array> pixels_;
  std::vector<Example> examples_;
};

}  // namespace mendfield::dataset
