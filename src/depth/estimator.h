// The second step: an estimate at every pixel, from the measurements that can be believed.
#pragma once

#include "depth/filler.h"
#include "depth/frame.h"
#include "depth/prior/guide.h"
#include "depth/strays.h"

namespace mendfield::depth {

/// Which of the frame's values an estimate went by. Both have NaN elsewhere.
struct Grounds {
  Pixels<const float> kept;  ///< All but those that a repair rejected.
  Readings believed;         ///< Less the wild ones and the strays, which come back but guide nothing.
};

class Estimator {
 public:
  /// Throws InvalidInput unless the options' model can fill depth. The options must outlive it.
  explicit Estimator(const DepthOptions& options);
  Estimator(Estimator&&) = delete;

  /// The frame must have a measurement, and `prior` is optional. `rejected` has the size of its map, and gets
  /// 1 at the measurements that a repair replaces.
  Grounds run(const Frame& frame, const ImageView& prior, const EstimateMaps& maps,
              Pixels<std::uint8_t> rejected, Job& job);
  /// Of the model that made the last estimate.
  [[nodiscard]] Filler::Habits habits() const { return filler_->habits(); }
  /// Puts the work that was done into the job's summary. It may wait for the device.
  void summarise(Job& job) { filler_->summarise(stages_, job); }

 private:
  Filler& filler_for(const Frame& frame, Job& job);
  Filler& screener();
  Fill task_at_own_size(const Frame& frame, const Readings& readings, const EstimateMaps& maps);
  void repair(const Frame& frame, const EstimateMaps& maps, bool must_fill, Pixels<std::uint8_t> rejected,
              Grounds& grounds, Job& job);
  std::int64_t reject(const Frame& frame, Pixels<const std::uint8_t> wrong, Pixels<std::uint8_t> rejected,
                      Grounds& grounds);
  void upsample_mended(const Frame& frame, const Readings& believed, const EstimateMaps& small,
                       const EstimateMaps& maps, Job& job);

  const DepthOptions& options_;
  DepthOptions screening_options_;  // What a built-in screener needs of them.
  std::unique_ptr<Filler> chosen_;
  std::unique_ptr<Filler> for_wide_range_;
  std::unique_ptr<Filler> builtin_screener_;
  Filler* filler_;
  StageCount stages_;
  StrayFilter strays_;
  Guide guide_;
  Surveyor surveyor_;
  PhotoResizer resizer_;
  DeviceBuffer<std::byte> region_copy_;
  PixelBuffer<float> small_depth_, small_stddev_, mended_noise_, refilled_stddev_, kept_, believed_;
  PixelBuffer<std::uint8_t> wrong_;
};

}  // namespace mendfield::depth
