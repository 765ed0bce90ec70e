// What `mendfield depth` does with one frame.
#pragma once

#include "cli/batch.h"
#include "cli/camera_flags.h"
#include "cli/geometry_flags.h"
#include "mendfield/io.h"

namespace mendfield::cli {

struct DepthArguments {
  Input depth{dataset::kDepthRole};
  Input color{dataset::kPhotoRole};
  Input confidence{dataset::kConfidenceRole};
  Input region{dataset::kMaskRole};
  Input prior{dataset::kPriorRole};
  Input poses{{"pose", "poses"}, {}, {".txt"}};
  Output output;
  Output uncertainty;
  Output risk;
  Output preview{".png"};
  Output registered;
  Output rejected{".png"};
  Output filled{".png"};
  DepthOptions options;
  DepthStorage storage;
  ReadOptions depth_file;
  ReadOptions photo_file;
  std::optional<int> scan_columns;
  PhotoFrame photo_frame = PhotoFrame::automatic;
  CameraFlags cameras;
  GeometryFlags geometry;
  BatchFlags batch;
};

/// The arguments must outlive the job.
FrameJob depth_job(const DepthArguments& arguments);

}  // namespace mendfield::cli
