#include "linear/first_guess.h"

#include "linear/tape_kernels.h"

namespace mendfield::linear {
namespace {

Offset half_of(Offset size) { return {(size.y + 1) / 2, (size.x + 1) / 2}; }

}  // namespace

template <class T>
std::span<const Pixels<T>> Pyramid<T>::lay_out(Device device, Offset size) {
  levels_.assign(1, {{}, size, size.x});
  while (size != Offset{1, 1}) {
    size = half_of(size);
    levels_.push_back({{}, size, size.x});
  }
  std::size_t count = 0;
  for (const Pixels<T>& level : levels_) count += level.count();
  Address<T> next = memory_.uninitialised(device, count);
  for (Pixels<T>& level : levels_) {
    level.first = next;
    next = next + level.count();
  }
  return levels_;
}

Pixels<const CellGuess> PushPull::run(Tape& tape, const MeasurementView& measured) {
  const auto levels = guesses_.lay_out(tape.device(), half_of(measured.values.size));
  const auto count = static_cast<int>(levels.size());
  tape.run(levels[0].size, PushMeasurements{measured, levels[0]});
  for (int i = 1; i < count; ++i)
    tape.run(levels[i].size, PushMeans{levels[i - 1], static_cast<float>(i), levels[i]});
  for (int i = count - 2; i >= 0; --i) tape.run(levels[i].size, PullMeans{levels[i + 1], levels[i]});
  return levels[0];
}

Pixels<const Slope> SlopeField::run(Tape& tape, const MeasurementView& measured) {
  const Offset blocks = half_of(half_of(measured.values.size));
  const auto moments = moments_.lay_out(tape.device(), blocks);
  const auto slopes = slopes_.lay_out(tape.device(), blocks);
  const auto count = static_cast<int>(slopes.size());
  const auto slopes_at = [&](int i) { return i >= 0 && i < count ? slopes[i] : Pixels<Slope>{}; };
  for (int i = 0; i < count; ++i) {
    i == 0 ? tape.run(blocks, SumBlocks{measured, moments[0]})
           : tape.run(moments[i].size, SumChildren{moments[i - 1], moments[i]});
    tape.run(slopes[i].size, PushSlopes{moments[i], slopes_at(i - 1), kSlopeBlock << i, slopes[i]});
  }
  for (int i = count - 1; i >= 0; --i) tape.run(slopes[i].size, PullSlopes{slopes_at(i + 1), slopes[i]});
  return slopes[0];
}

void count_known(Tape& tape, const MeasurementView& measured, double* count) {
  tape.sum(measured.precision.size, CountKnown{measured.precision}, count);
}

}  // namespace mendfield::linear
