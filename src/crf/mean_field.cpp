#include "crf/mean_field.h"

#include "compute/scratch.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "core/check.h"
#include "crf/softmax.h"

namespace mendfield::crf {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// Larger weights could overflow single precision.
float checked_weight(std::string_view name, double weight) {
  constexpr double kLargest = 1e9;
  require(std::abs(weight) <= kLargest, "{} is {}, and must be finite and within {:g} of 0", name, weight,
          kLargest);
  return static_cast<float>(weight);
}

/// Rows of logits are at least four floats, so that one label needs no code of its own.
std::size_t logit_stride(int labels) { return gauss::row_stride(std::max(labels, 2)); }

std::vector<float> transposed_costs(std::span<const double> costs, std::size_t labels) {
  require(costs.empty() || costs.size() == labels * labels,
          "the compatibility has {} entries, and {} labels need {}", costs.size(), labels, labels * labels);
  std::vector<float> transposed(costs.size());
  for (std::size_t i = 0; i < costs.size(); ++i) {
    transposed[i] = checked_weight("a compatibility", costs[i % labels * labels + i / labels]);
  }
  return transposed;
}

void check_energies(const gauss::Tiling& tiling, const gauss::Tile& tile, int labels, const float* energies) {
  const std::span all(energies, static_cast<std::size_t>(tile.count) * labels);
  int unusual = 0;
  for (const float energy : all) unusual += static_cast<int>(!(std::abs(energy) < kInfinity));
  for (int i = 0; unusual > 0 && i < tile.count; ++i, energies += labels) {
    for (int label = 0; label < labels; ++label) {
      if (energies[label] > -kInfinity) continue;
      refuse("the unary of label {} is {} at {}", label, energies[label], tiling.describe(tile, i));
    }
    if (*std::min_element(energies, energies + labels) == kInfinity) {
      refuse("the unary is inf for every label at {}", tiling.describe(tile, i));
    }
  }
}

}  // namespace

/// One run of mean field. A sweep takes each tile from the last sweep's messages to the next sweep's, so Q
/// is stored only if someone is to read it.
///
/// Two labels under Potts kernels need one channel: Q(1) - Q(0) is filtered, and moves the gap of the logits.
class MeanField::Inference {
 public:
  Inference(const MeanField& field, float* output)
      : field_(field),
        output_(output),
        one_channel_(field.labels_ == 2 && std::ranges::all_of(field.terms_, &PairwiseTerm::shared_potts)),
        stride_(one_channel_ ? 2 : logit_stride(field.labels_)),
        messages_(field.tiling_, field.terms_, field.labels_, one_channel_ ? 1 : stride_),
        rows_(field.tiling_.plane_size() * stride_),
        gaps_(field.tiling_.plane_size()),
        changes_(field.tiling_.tiles().size()) {}

  struct Sweep {
    ImageView given{};  ///< Q itself, in place of an update.
    bool receive = false;
    bool measure = false;
    bool store = false;
    bool send = false;
  };

  /// Returns the largest change of a probability, if it is measured.
  float run(const Sweep& sweep) {
    if (sweep.receive) messages_.spread();
    // The last sweep of a large field goes in waves, so that the filters' memory goes as the output's comes.
    constexpr std::size_t kFloatsPerWave = std::size_t{1} << 22U;
    const std::vector<gauss::Tile>& tiles = field_.tiling_.tiles();
    const int count = static_cast<int>(tiles.size());
    const int wave =
        std::max(4 * thread_count(), static_cast<int>(kFloatsPerWave / (gauss::kMaxTilePoints * stride_)));
    const int step = !sweep.send && count > 4 * wave ? wave : count;
    for (int first = 0; first < count; first += step) {
      if (step < count) messages_.finish_before(tiles[first]);
      parallel_for(std::min(step, count - first), [&](int i) { run_tile(sweep, tiles[first + i]); });
    }
    return std::ranges::max(changes_);
  }

 private:
  void run_tile(const Sweep& sweep, const gauss::Tile& tile) {
    float* rows = rows_.mine();
    if (sweep.given.given()) {
      field_.read_probabilities(tile, sweep.given, stride_, rows);
    } else {
      update(tile, sweep.receive, rows);
    }
    if (!field_.clamped_.empty()) field_.hold_clamped(tile, stride_, rows);
    if (sweep.measure) changes_[tile.index] = largest_change(tile, rows);
    if (sweep.store) field_.tiling_.write_rows(tile, rows, stride_, field_.labels_, output_);
    if (sweep.send) send(tile, rows);
  }

  void update(const gauss::Tile& tile, bool receive, float* rows) {
    const float* energies = field_.energies_of(tile);
    if (!one_channel_) {
      logits_from_energies(energies, tile.count, field_.labels_, stride_, rows);
      if (receive) messages_.receive(tile, rows);
      return softmax_rows(rows, tile.count, stride_);
    }
    float* gaps = gaps_.mine();
    for (std::ptrdiff_t i = 0; i < tile.count; ++i) gaps[i] = energies[2 * i] - energies[2 * i + 1];
    std::fill(gaps + tile.count, gaps + tile.padded_count(), 0.0F);
    if (receive) messages_.receive(tile, gaps);
    softmax_gaps(gaps, tile.padded_count(), rows);
  }

  void send(const gauss::Tile& tile, const float* rows) {
    if (!one_channel_) return messages_.send(tile, rows);
    float* gaps = gaps_.mine();
    for (std::ptrdiff_t i = 0; i < tile.count; ++i) gaps[i] = rows[2 * i + 1] - rows[2 * i];
    messages_.send(tile, gaps);
  }

  [[nodiscard]] float largest_change(const gauss::Tile& tile, const float* rows) const {
    const std::size_t labels = field_.labels_;
    float largest = 0;
    field_.tiling_.for_each_row(tile, [&](int row, int at) {
      const float* before = output_ + field_.tiling_.first_point(tile, row) * labels;
      for (int x = 0; x < tile.width; ++x) {
        for (std::size_t l = 0; l < labels; ++l) {
          largest = std::max(largest, std::abs(rows[(at + x) * stride_ + l] - before[x * labels + l]));
        }
      }
    });
    return largest;
  }

  const MeanField& field_;
  float* output_;
  bool one_channel_;
  std::size_t stride_;
  Messages messages_;
  Scratch<float> rows_;
  Scratch<float> gaps_;
  std::vector<float> changes_;
};

void require_label_count(const PointGrid& grid, int labels) {
  constexpr std::int64_t kMostProbabilities = std::int64_t{1} << 31;
  require(labels >= 1 && labels <= kMaxLabels, "there are {} labels, and there must be 1 to {}", labels,
          kMaxLabels);
  require(grid.point_count() * labels <= kMostProbabilities,
          "{} points with {} labels need {} probabilities, and the limit is {}", grid.point_count(), labels,
          grid.point_count() * labels, kMostProbabilities);
}

MeanField::MeanField(const PointGrid& grid, int labels) : tiling_(grid), labels_(labels) {
  require_label_count(grid, labels);
  no_energies_.resize(tiling_.plane_size() * labels + kMaxLanes);
}

void MeanField::fill_unary(FunctionRef<void(const gauss::Tile&, float*)> fill) {
  Buffer<float> unary(tiling_.padded_count() * labels_);
  tiling_.parallel([&](const gauss::Tile& tile) { fill(tile, &unary[tile.offset * labels_]); });
  unary_ = std::move(unary);
}

void MeanField::set_unary(const ImageView& energies) {
  tiling_.require_array("the unary", energies, labels_);
  fill_unary([&](const gauss::Tile& tile, float* rows) {
    tiling_.read_rows(tile, energies, labels_, rows);
    check_energies(tiling_, tile, labels_, rows);
  });
}

void MeanField::clamp(const ImageView& labels) {
  if (!labels.given()) return clamped_.clear();
  tiling_.require_array("the array of clamped labels", labels, 1);
  std::vector<float> clamped(tiling_.padded_count());
  for (const gauss::Tile& tile : tiling_.tiles()) {
    tiling_.read(tile, labels, 0, &clamped[tile.offset]);
    for (int i = 0; i < tile.count; ++i) {
      const float label = clamped[tile.offset + i];
      if (label < 0 || (label < static_cast<float>(labels_) && label == std::floor(label))) continue;
      refuse("the clamped label at {} is {}, and must be negative or one of 0 to {}",
             tiling_.describe(tile, i), label, labels_ - 1);
    }
  }
  clamped_ = std::move(clamped);
}

int MeanField::add_kernel(std::span<const Features> features, const KernelOptions& options,
                          std::span<const std::uint8_t> wanted) {
  PairwiseTerm term{{},
                    checked_weight("the kernel's weight", options.weight),
                    transposed_costs(options.compatibility, labels_)};
  term.symmetric = options.filter.normalization == Normalization::symmetric ||
                   options.filter.normalization == Normalization::none;
  std::vector<std::optional<gauss::NormalizedFilter>> filters(features.size());
  parallel_for(static_cast<int>(filters.size()),
               [&](int i) { filters[i].emplace(tiling_, features[i], options.filter, wanted); });
  for (auto& filter : filters) term.filters.push_back(std::move(filter).value());
  terms_.push_back(std::move(term));
  return static_cast<int>(terms_.size()) - 1;
}

void MeanField::set_weight(int kernel, double weight) {
  require(kernel >= 0 && kernel < std::ssize(terms_), "there is no kernel {}: the field has {}", kernel,
          terms_.size());
  terms_[kernel].weight = checked_weight("the kernel's weight", weight);
}

void MeanField::set_compatibility(int kernel, std::span<const double> costs) {
  terms_.at(kernel).compatibility = transposed_costs(costs, labels_);
}

void MeanField::set_gains(int kernel, const ImageView& gains) {
  tiling_.require_array("the array of gains", gains, 1);
  float* ordered = terms_.at(kernel).gains.uninitialised(tiling_.padded_count());
  tiling_.parallel([&](const gauss::Tile& tile) { tiling_.read(tile, gains, 0, ordered + tile.offset); });
}

Image<float> MeanField::filter(int kernel, const ImageView& values) const {
  return gauss::filter_array(tiling_, terms_.at(kernel).filters.front(), values);
}

void MeanField::hold_clamped(const gauss::Tile& tile, std::size_t stride, float* rows) const {
  for (int i = 0; i < tile.count; ++i, rows += stride) {
    const float label = clamped_[tile.offset + i];
    if (label < 0) continue;
    std::fill_n(rows, stride, 0.0F);
    rows[static_cast<int>(label)] = 1;
  }
}

void MeanField::read_probabilities(const gauss::Tile& tile, const ImageView& array, std::size_t stride,
                                   float* rows) const {
  std::fill_n(rows, tile.count * stride, 0.0F);
  tiling_.read_rows(tile, array, stride, rows);
  constexpr float kRounding = 1e-3F;
  for (std::size_t i = 0; i < tile.count * stride; ++i) {
    if (rows[i] >= 0 && rows[i] <= 1 + kRounding) continue;
    refuse("a probability at {} is {}", tiling_.describe(tile, static_cast<int>(i / stride)), rows[i]);
  }
}

Convergence MeanField::infer(const Schedule& schedule, float* probabilities,
                             FunctionRef<void(int)> on_update) const {
  require(schedule.iterations >= 0, "iterations is {}, and must not be negative", schedule.iterations);
  require(schedule.tolerance >= 0, "tolerance is {}, and must not be negative", schedule.tolerance);
  if (schedule.start.given()) tiling_.require_array("the start", schedule.start, labels_);
  const bool tested = schedule.tolerance > 0;
  const bool any = schedule.iterations > 0;
  Inference inference(*this, probabilities);
  inference.run({.given = schedule.start, .store = tested || !any, .send = any});

  Convergence outcome{tested ? StopReason::iteration_limit : StopReason::completed};
  while (outcome.iterations < schedule.iterations) {
    on_update(outcome.iterations);
    const bool last = ++outcome.iterations == schedule.iterations;
    outcome.last_change =
        inference.run({.receive = true, .measure = tested, .store = tested || last, .send = !last});
    if (tested && outcome.last_change <= schedule.tolerance) {
      outcome.reason = StopReason::converged;
      break;
    }
  }
  return outcome;
}

FreeEnergy MeanField::free_energy(const ImageView& probabilities) const {
  tiling_.require_array("the array of probabilities", probabilities, labels_);
  const std::size_t stride = logit_stride(labels_);
  Messages messages(tiling_, terms_, labels_, stride);
  Scratch<float> rows(tiling_.plane_size() * stride);
  Scratch<float> received(tiling_.plane_size() * stride);
  tiling_.parallel([&](const gauss::Tile& tile) {
    read_probabilities(tile, probabilities, stride, rows.mine());
    messages.send(tile, rows.mine());
  });
  messages.spread();

  std::vector<FreeEnergy> parts(tiling_.tiles().size());
  tiling_.parallel([&](const gauss::Tile& tile) {
    float* q = rows.mine();
    float* logits = received.mine();
    read_probabilities(tile, probabilities, stride, q);
    std::fill_n(logits, tile.padded_count() * stride, 0.0F);
    messages.receive(tile, logits);
    const float* energies = energies_of(tile);
    FreeEnergy part;
    for (int i = 0; i < tile.count; ++i, q += stride, logits += stride, energies += labels_) {
      for (int label = 0; label < labels_; ++label) {
        if (q[label] == 0) continue;
        part.unary += q[label] * energies[label];
        part.pairwise -= 0.5 * q[label] * logits[label];
        part.entropy -= q[label] * std::log(q[label]);
      }
    }
    parts[tile.index] = part;
  });
  FreeEnergy sum;
  for (const auto& [unary, pairwise, entropy] : parts) {
    sum = {sum.unary + unary, sum.pairwise + pairwise, sum.entropy + entropy};
  }
  return sum;
}

Image<std::int32_t> most_probable(const Image<float>& probabilities) {
  Image<std::int32_t> labels(probabilities.height(), probabilities.width());
  parallel_rows(labels.height(), labels.width(), [&](int y) {
    for (int x = 0; x < labels.width(); ++x) {
      const float* row = &probabilities(y, x);
      labels(y, x) = static_cast<std::int32_t>(std::max_element(row, row + probabilities.channels()) - row);
    }
  });
  return labels;
}

}  // namespace mendfield::crf
