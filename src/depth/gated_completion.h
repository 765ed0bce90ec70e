// Completes a frame with a gated field.
#pragma once

#include "depth/flat_surfaces.h"
#include "depth/frame.h"
#include "depth/strips.h"
#include "gated/executor.h"

namespace mendfield::depth {

class GatedCompletion {
 public:
  /// Writes an estimate at every pixel of `result.depth` and, if it is asked for, of `result.stddev`.
  void run(const gated::GatedField& field, Frame& frame, const DepthOptions& options, Job& job,
           DepthResult& result);

  /// Only decides which readings are wrong, and, with `uncertainty`, how far each pixel of their size may be
  /// off.
  void judge(const gated::GatedField& field, Frame& frame, const DepthOptions& options, Job& job);
  [[nodiscard]] const Image<float>& judged_stddev() const { return mended_stddev_; }

  /// After `judge`, or a run with `repair`: 1 at each of the frame's readings that it replaced.
  [[nodiscard]] const Image<std::uint8_t>& rejected() const { return rejected_; }

 private:
  struct Pass {
    const Readings& readings;
    ValueRange range;
    Offset size;
    bool prepares_upsampling;
    Image<float>& depth;
    Image<float>& stddev;
  };

  void start(const gated::GatedField& field, int stages, Job& job);
  void run_pass(const Pass& pass, const Photo& photo, const DepthOptions& options, Job& job);
  void run_stages(const gated::Frames& frames, bool uncertainty, int strip, int strips, Job& job);
  void write(Offset size, Image<float>& depth, Image<float>* stddev, Image<std::uint8_t>* rejected);
  void mend_coarse_pixels(Frame& frame, const DepthOptions& options, Job& job);

  const gated::GatedField* field_ = nullptr;
  gated::LoadedField loaded_;
  gated::Executor executor_;
  Readings mended_;
  Image<float> mended_stddev_;
  Image<std::uint8_t> rejected_;
  std::vector<Strip> strips_;
  Image<float> strip_depth_;
  Image<float> strip_stddev_;
  Image<std::uint8_t> strip_rejected_;
  FlatSurfaces flat_surfaces_;
  DeviceBuffer<float> device_depth_;
  DeviceBuffer<float> device_stddev_;
  DeviceBuffer<std::uint8_t> device_rejected_;
  int stages_done_ = 0;
  int stage_count_ = 0;
  int solver_iterations_ = 0;
};

}  // namespace mendfield::depth
