#include "gated/relaxation/first_guess.h"

#include "gated/relaxation/kernels.h"

namespace mendfield::gated::relaxation {

void FirstGuess::make(Device device, const Raster& raster, Evidence& evidence) {
  levels_.assign(1, {raster, evidence});
  while (levels_.back().raster.pixel_count() > raster.images)
    levels_.push_back({levels_.back().raster.halved()});
  store_.lay_out(device, [&] {
    for (Level& level : levels_) {
      level.guess = store_.take(level.raster, 2);
      if (&level == levels_.data()) continue;
      level.evidence.measured = store_.take(level.raster, 1);
      level.evidence.coverage = store_.take(level.raster, 1);
    }
  });
  for (std::size_t i = 1; i < levels_.size(); ++i) {
    const Level& finer = levels_[i - 1];
    Sweep(device, levels_[i].raster)
        .run(Halve{finer.evidence, {finer.raster.height, finer.raster.width}, levels_[i].evidence});
  }
  PlaneView wider;
  for (std::size_t i = levels_.size(); i-- > 0; wider = levels_[i].guess)
    Sweep(device, levels_[i].raster).run(FillFromWider{levels_[i].evidence, wider, levels_[i].guess});
  evidence.first_guess = wider.slice(0);
  evidence.gap = wider.slice(1);
}

}  // namespace mendfield::gated::relaxation
