#include "io/examples.h"

#include <algorithm>

#include "core/file.h"
#include "io/dataset.h"
#include "mendfield/io.h"

namespace mendfield {

std::vector<std::string> ExampleSet::add_folder(const std::filesystem::path& folder,
                                                const ExampleFolderOptions& options, const RunOptions& run) {
  const Dataset maps(folder, kDepthRole);
  const auto photos = photos_beside(maps);
  require(!maps.files().empty(), "{}: the folder holds no image file", folder.string());
  std::vector<std::string> left_out;
  std::int64_t done = 0;
  for (const DatasetFile& file : maps.files()) {
    if (run.progress && !run.progress({"reading", done++, std::ssize(maps.files())})) throw Cancelled();
    if (!maps.marked() && !options.plain_files_are_depth) {
      examples_.push_back({.color = keep(read_photo(file.path))});
      continue;
    }
    const DatasetFile* photo = nullptr;
    try {
      if (photos) photo = &photos->partner_of(file, kDepthRole);
    } catch (const InvalidInput& error) {
      left_out.emplace_back(error.what());
      continue;
    }
    Example example{.depth = keep(read_depth(file.path))};
    example.kind =
        options.kind.value_or(file.word.starts_with("disp") ? DepthKind::disparity : DepthKind::depth);
    if (photo != nullptr) {
      example.color = keep(read_photo_for(photo->path, example.depth.height, example.depth.width).pixels);
    }
    const ImageView& size = photo != nullptr ? example.color : example.depth;
    naming_file(file.path, [&] {
      require_plane_like("the depth map", example.depth, "its photo", size.height, size.width);
    });
    examples_.push_back(example);
  }
  return left_out;
}

}  // namespace mendfield
