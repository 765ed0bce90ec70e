// The files of one label refinement, read and fitted to each other.
#pragma once

#include "dataset/dataset.h"
#include "io/label_files.h"
#include "mendfield/labels.h"

namespace mendfield::dataset {

inline const Role kScoresRole = {"scores",        "network", "prediction", "predictions", "pred",
                                 "probabilities", "logits",  "scribbles",  "labels",      "label"};

/// What a label job reads besides images.
inline const Extensions kArrayExtensions = {".npz", ".nii", ".nii.gz"};

/// The usual names of the truth in an NPZ file.
inline constexpr std::array<std::string_view, 5> kTruthKeys = {"truth", "gt", "gts", "label", "seg"};

struct LabelFileOptions {
  LabelInputOptions input{};  ///< Its slices are found from the files, and so is a NIfTI file's spacing.
  int label_axis = 0;         ///< In NPY and NPZ files. Image files have their labels in channels.
  PhotoFrame photo_frame = PhotoFrame::automatic;
  std::string key{};  ///< Of the scores in an NPZ file.
  std::string color_key{};
  ReadOptions depth_file{};
};

/// Its views refer to its arrays, so it cannot move.
struct LabelInput {
  /// The paths of the guide and the depth map may be empty.
  LabelInput(const std::filesystem::path& scores_path, const std::filesystem::path& color_path,
             const std::filesystem::path& depth_path, const LabelFileOptions& reading);
  LabelInput(LabelInput&&) = delete;

  /// Reads a label map of the result's size into `truth`, and returns its view.
  ImageView read_truth(const std::filesystem::path& path);

  Array score_array;
  Array guide;
  Array depth;
  Array truth;
  std::vector<std::int64_t> pixel_shape;  ///< Of the result: (slices,) height, width.
  ImageView scores;
  ImageView color;
  LabelInputOptions options;
  io::LabelStorage storage;  ///< How to write the result so that it is like the input.
  std::vector<std::string> assumptions;
};

/// N x height x width masks from an array, or one from an image. The views refer to `file`.
std::vector<ImageView> read_masks(const std::filesystem::path& path, const std::string& key, ImageFile& file);

/// N x 4 from an NPY file, or from an NPZ file's array of a usual name, such as `boxes`.
std::vector<MaskBox> read_boxes(const std::filesystem::path& path);

}  // namespace mendfield::dataset
