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

/// Rows of logits are at least four floats, so that one label needs no code of its own.
std::size_t logit_stride(int labels) { return gauss::row_stride(std::max(labels, 2)); }

void check_energies(const gauss::Tiling& tiling, const gauss::Tile& tile, int labels, const float* energies) {
  const std::span all(energies, static_cast<std::size_t>(tile.count) * labels);
  int unusual = 0;
  for (const float energy : all) unusual += static_cast<int>(!(std::abs(energy) < kInfinity));
  for (int i = 0; unusual > 0 && i < tile.count; ++i, energies += labels) {
    require_energies({energies, energies + labels}, [&] { return tiling.describe(tile, i); });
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

std::unique_ptr<Field> make_field(const PointGrid& grid, int labels, Device device) {
  return device == Device::cpu ? std::make_unique<MeanField>(grid, labels) : make_device_field(grid, labels);
}

MeanField::MeanField(const PointGrid& grid, int labels) : Field(grid, labels) {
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
      if (!is_clamp(label, labels_)) require_clamp(label, labels_, tiling_.describe(tile, i));
    }
  }
  clamped_ = std::move(clamped);
}

int MeanField::add_kernel(std::span<const Features> features, const KernelOptions& options,
                          std::span<const std::uint8_t> wanted) {
  PairwiseTerm term{{}, checked_weight(options.weight), transposed_costs(options.compatibility, labels_)};
  term.symmetric = is_symmetric(options.filter);
  std::vector<std::optional<gauss::NormalizedFilter>> filters(features.size());
  parallel_for(static_cast<int>(filters.size()),
               [&](int i) { filters[i].emplace(tiling_, features[i], options.filter, wanted); });
  for (auto& filter : filters) term.filters.push_back(std::move(filter).value());
  terms_.push_back(std::move(term));
  return static_cast<int>(terms_.size()) - 1;
}

void MeanField::set_weight(int kernel, double weight) {
  require_kernel(kernel, terms_.size());
  terms_[kernel].weight = checked_weight(weight);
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
  for (std::size_t i = 0; i < tile.count * stride; ++i) {
    if (is_probability(rows[i])) continue;
    require_probabilities({rows + i, 1}, tiling_.describe(tile, static_cast<int>(i / stride)));
  }
}

Convergence MeanField::infer(const Schedule& schedule, float* probabilities,
                             FunctionRef<void(int)> on_update) const {
  if (schedule.start.given()) tiling_.require_array("the start", schedule.start, labels_);
  Inference inference(*this, probabilities);
  return follow(
      schedule, [&](const Sweep& sweep) { return inference.run(sweep); }, on_update);
}

Convergence MeanField::infer_into(const Schedule& schedule, const CrfOutputs& outputs,
                                  FunctionRef<void(int)> on_update) const {
  require(outputs.memory == Device::cpu, "the output is in GPU memory, and device is cpu");
  const Convergence outcome = infer(schedule, outputs.probabilities.data(), on_update);
  parallel_ranges(std::ssize(outputs.labels), gauss::kMaxTilePoints,
                  [&](std::int64_t point, std::int64_t end) {
                    for (; point < end; ++point) {
                      const std::span row = outputs.probabilities.subspan(point * labels_, labels_);
                      outputs.labels[point] = std::ranges::max_element(row) - row.begin();
                    }
                  });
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
  for (const FreeEnergy& part : parts) sum += part;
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
