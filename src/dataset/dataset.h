// Finds the image files of a folder, and which of them belong together.
//
// A path is read as words. A role's own words only say what a file is, so "scene/depth.png" goes with
// "scene/color.jpg", "depth/07.png" with "rgb/07.JPG", and "f-0.depth.png" with "f-0.color.png".
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace mendfield::dataset {

/// The words that mark a file as one part of a frame, in lower case. Earlier words win over later ones.
using Role = std::vector<std::string_view>;

inline const Role kDepthRole = {"depth", "depths", "disp", "disparity", "velodyne"};
inline const Role kPhotoRole = {"color", "colour", "rgb", "image", "images", "photo", "photos"};
inline const Role kConfidenceRole = {"confidence", "conf"};
inline const Role kMaskRole = {"mask", "masks", "missing", "region"};
inline const Role kPriorRole = {"prior", "priors"};
inline const Role kTruthRole = {"gt", "truth", "groundtruth", "depth", "depths", "disp", "disparity"};

/// Such as ".bin", in lower case.
using Extensions = std::vector<std::string_view>;

/// Seconds. The default of TUM's own association tool.
inline constexpr double kMaxTimeGap = 0.02;

struct DatasetFile {
  std::filesystem::path path;
  std::filesystem::path name;  ///< Relative to the folder.
  std::string_view word;       ///< The role's word in the name, if there is one.
};

/// The files of one role, in a folder and the folders below it. Hidden ones are passed over, and so are
/// links back to a folder above.
class Dataset {
 public:
  /// If any file has the role's words, those with only another role's words are left out. So is everything
  /// inside the folders `skipped`. `others` lets in files that are no images.
  Dataset(std::filesystem::path folder, const Role& role,
          const std::vector<std::filesystem::path>& skipped = {}, const Extensions& others = {});

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  /// Sorted by name.
  [[nodiscard]] const std::vector<DatasetFile>& files() const { return files_; }
  /// Whether any file has one of the role's words.
  [[nodiscard]] bool marked() const { return marked_; }

  /// The file that goes with `other`, which has `other_role`: that of the same name apart from extension,
  /// case, Unicode form, padding and the roles' words or, if names are seconds with a fraction, the nearest
  /// within `max_time_gap`. Throws InvalidInput if there is none, or two that fit alike.
  [[nodiscard]] const DatasetFile& partner_of(const DatasetFile& other, const Role& other_role,
                                              double max_time_gap = kMaxTimeGap) const;

 private:
  using Index = std::multimap<std::string, std::size_t>;

  [[nodiscard]] const DatasetFile* best_named(const Index& index, const std::string& key,
                                              const DatasetFile& other) const;
  [[nodiscard]] const DatasetFile* nearest_in_time(const std::string& key, double max_time_gap) const;

  std::filesystem::path folder_;
  Role role_;
  bool marked_ = false;
  std::vector<DatasetFile> files_;
  Index by_key_;
  Index by_bare_key_;  ///< Without the words of any role, and only of files that have no other role.
  std::map<std::pair<std::string, double>, std::size_t> by_time_;  ///< By sequence, then by time.
};

/// The photos of a folder that holds depth maps and photos together, if it does.
std::optional<Dataset> photos_beside(const Dataset& depth_maps);

}  // namespace mendfield::dataset
