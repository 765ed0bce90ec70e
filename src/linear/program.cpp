#include "linear/program.h"

#include <algorithm>

#include "compute/parallel.h"

namespace mendfield::linear {

void Program::reset(const Grid& grid, int reach) {
  steps_.clear();
  first_terms_.assign(1, 0);
  terms_.clear();
  skew_ = reach == 0 ? 0 : std::int64_t{(reach + 1) / 2} * (grid.pitch() + 1) + kChunk;
}

void Program::add_step(const Step& step) {
  steps_.push_back(step);
  first_terms_.push_back(terms_.size());
}

void Program::add_term(const Term& term) {
  terms_.push_back(term);
  ++first_terms_.back();
}

void Program::run(const Chunks& chunks) const {
  constexpr std::size_t kFewChunks = 128;
  constexpr std::int64_t kLeastBand = 768;
  const ChunkSpan all = chunks.all();
  if (all.size() <= kFewChunks) {
    for (std::size_t step = 0; step < steps_.size(); ++step) run_one(step, all);
    return;
  }
  // Trapezoidal tiling: within a band each step covers `skew_` cells less at both ends than the one before,
  // so bands need nothing from each other. A second pass fills the wedges between them.
  const std::int64_t band = std::max(kLeastBand, 2 * skew_ * std::ssize(steps_));
  const int bands = static_cast<int>((all.back() - all.front()) / band + 1);
  const auto run_between = [&](int first_edge, int last_edge, std::int64_t shrink) {
    ChunkSpan part;
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      const std::int64_t inset = shrink * static_cast<std::int64_t>(step);
      if (step == 0 || shrink != 0)
        part =
            chunks.between(all.front() + first_edge * band + inset, all.front() + last_edge * band - inset);
      run_one(step, part);
    }
  };
  parallel_for(bands, [&](int i) { run_between(i, i + 1, skew_); });
  if (skew_ != 0) parallel_for(bands + 1, [&](int i) { run_between(i, i, -skew_); });
}

}  // namespace mendfield::linear
