#include "dataset/examples.h"

#include <algorithm>

#include "core/file.h"
#include "core/function_ref.h"
#include "io/picture.h"
#include "io/pixels.h"

namespace mendfield::dataset {

namespace {

/// At the map's own size: a phone's photo is larger than its depth map.
Array read_photo_at_size(const std::filesystem::path& path, const ImageView& depth,
                         const ReadOptions& options) {
  Array photo = read_photo_for(path, depth.height, depth.width, PhotoFrame::automatic, options).pixels;
  const ImageView view = photo;
  if (view.height == depth.height && view.width == depth.width) return photo;
  require(
      io::same_aspect_ratio(view.height, view.width, depth.height, depth.width),
      "{}: it is {}x{} pixels and its depth map {}x{}; the aspect ratios differ, so they are not registered",
      path.string(), view.width, view.height, depth.width, depth.height);
  return Array(io::resized(io::picture_of_photo(view), depth.height, depth.width));
}

/// Returns why `add` failed for some files.
std::vector<std::string> add_each(const std::filesystem::path& folder, std::span<const DatasetFile> files,
                                  const RunOptions& run, FunctionRef<void(const DatasetFile&)> add) {
  require(!files.empty(), "{}: the folder holds no image file", folder.string());
  std::vector<std::string> left_out;
  std::int64_t done = 0;
  for (const DatasetFile& file : files) {
    if (run.progress && !run.progress({"reading", done++, std::ssize(files)})) throw Cancelled();
    try {
      add(file);
    } catch (const Error& error) {
      left_out.emplace_back(error.what());
    }
  }
  if (left_out.size() == files.size()) throw InvalidInput(left_out.front());
  return left_out;
}

}  // namespace

void ExampleSet::add_map(const DatasetFile& file, const Role& role, const std::optional<Dataset>& photos,
                         const ExampleFolderOptions& options) {
  Array depth = read_depth(file.path, options.depth_files);
  require(depth.view().channels == 1, "{}: it has colours, so it is a photo or a colour-mapped picture",
          file.path.string());
  Array color =
      photos ? read_photo_at_size(photos->partner_of(file, role).path, depth, options.photo_files) : Array{};
  const DepthKind named = file.word.starts_with("disp") ? DepthKind::disparity : DepthKind::depth;
  examples_.push_back({keep(std::move(color)), keep(std::move(depth)), options.kind.value_or(named)});
}

std::vector<std::string> ExampleSet::add_folder(const std::filesystem::path& folder,
                                                const ExampleFolderOptions& options, const RunOptions& run) {
  const Dataset maps(folder, kDepthRole);
  const auto photos = photos_beside(maps);
  const Dataset priors(folder, kPriorRole);
  return add_each(folder, maps.files(), run, [&](const DatasetFile& file) {
    if (!maps.marked() && !options.plain_files_are_depth)
      return examples_.push_back({.color = keep(read_photo(file.path, options.photo_files))});
    Array prior = priors.marked() ? read_depth(priors.partner_of(file, kDepthRole).path) : Array{};
    add_map(file, kDepthRole, photos, options);
    examples_.back().prior = keep(std::move(prior));
  });
}

std::vector<std::string> ExampleSet::add_folder_with_truth(const std::filesystem::path& folder,
                                                           const ExampleFolderOptions& options,
                                                           const RunOptions& run) {
  const Dataset truths(folder, {"gt", "truth", "groundtruth"});
  require(truths.marked(), "{}: no file or folder there has 'truth' or 'gt' in its name", folder.string());
  Role role = kDepthRole;
  role.insert(role.end(), {"given", "raw"});
  const Dataset maps(folder, role);
  require(maps.marked(), "{}: no file or folder there has 'depth', 'disp', 'given' or 'raw' in its name",
          folder.string());
  std::vector<DatasetFile> files = maps.files();
  std::erase_if(files, [&](const DatasetFile& file) {
    return std::ranges::count(truths.files(), file.path, &DatasetFile::path) > 0;
  });
  const auto photos = photos_beside(maps);
  return add_each(folder, files, run, [&](const DatasetFile& file) {
    Array truth = read_depth(truths.partner_of(file, role).path, options.depth_files);
    add_map(file, role, photos, options);
    examples_.back().truth = keep(std::move(truth));
  });
}

}  // namespace mendfield::dataset
