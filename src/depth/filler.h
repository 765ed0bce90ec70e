// A depth model at work. A gated field and a Field of Experts look alike from here.
#pragma once

#include <memory>

#include "compute/job.h"
#include "core/photo.h"
#include "depth/readings.h"

namespace mendfield::depth {

/// The CPU's working memory for a frame of up to this size is kept for the next call.
inline constexpr std::int64_t kMostPixelsKept = 1 << 19;

/// Packed, on the job's device.
struct EstimateMaps {
  Pixels<float> depth;
  Pixels<float> stddev{};  ///< Optional.
};

/// For the progress reports of a frame that takes several fills.
struct StageCount {
  int done = 0;
  int most = 0;
};

/// A monocular network's, in the readings' unit.
struct Guess {
  Pixels<const float> values;  ///< Of the maps' size, and positive.
  ValueRange range;
  float doubt = 0;
};

struct Fill {
  Readings readings;  ///< They are coarse if they are smaller than the maps.
  Photo photo;        ///< Of the maps' size.
  EstimateMaps maps;
  bool is_averaged = false;  ///< The readings are means, which will be upsampled later.
  /// If this is given, no reading is taken on trust, and it gets 1 at those that are wrong.
  Pixels<std::uint8_t> wrong{};
  Guess guess{};  ///< Only for a model that follows guesses.
};

class Filler {
 public:
  /// What the model's file says that it does. docs/methods-depth.md explains these.
  struct Habits {
    bool repairs = false;
    bool refills = false;
    bool hides_strays = false;
    bool widens = false;
    bool upsamples_holes = false;  ///< Or else they must be filled first, at their own size.
    bool follows_guesses = false;
    bool defers_wide_ranges = false;
  };

  virtual ~Filler() = default;

  [[nodiscard]] virtual Habits habits() const = 0;
  /// The stages that a fill counts.
  [[nodiscard]] virtual int stages(Offset /*size*/, Offset /*measured_size*/, bool /*repair*/) const {
    return 0;
  }
  /// Writes an estimate at every pixel. Exact readings come back as they are, with a deviation of 0.
  virtual void fill(const Fill& task, StageCount& stages, Job& job) = 0;
  /// After a frame's last fill, unless `fill` itself writes the summary. It may wait for the device.
  virtual void summarise(const StageCount& /*stages*/, Job& /*job*/) {}
};

/// Each throws InvalidInput unless the model can fill depth with these options, which must outlive the
/// filler.
std::unique_ptr<Filler> make_gated_filler(const Model& model, const DepthOptions& options);
std::unique_ptr<Filler> make_expert_filler(const Model& model, const DepthOptions& options);
/// For heights, which need no model.
std::unique_ptr<Filler> make_terrain_filler(const DepthOptions& options);

}  // namespace mendfield::depth
