// Mean field on the GPU. Logits and probabilities are rows of quads, in the grid's order.
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "compute/scratch.h"
#include "core/check.h"
#include "crf/device_inputs.h"
#include "crf/device_softmax.h"
#include "crf/device_terms.h"
#include "crf/field.h"

namespace mendfield::crf {
namespace {

void read_plane(const DeviceImage& image, Address<float> plane) {
  launch_table(image.height, image.width,
               [=] MENDFIELD_LAMBDA(int y, int x) { plane[y * image.width + x] = image(y, x); });
}

void hold_clamped(int count, Address<const int> clamped, Rows probabilities) {
  launch_table(count, 4 * probabilities.quads, [=] MENDFIELD_LAMBDA(int point, int label) {
    if (clamped[point] >= 0)
      probabilities.channel(point, label) = static_cast<float>(label == clamped[point]);
  });
}

void write_most_probable(ConstRows probabilities, int count, Address<std::int64_t> labels) {
  launch(count, [=] MENDFIELD_LAMBDA(int point) {
    float most = -1;
    int best = 0;
    for (int quad = 0; quad < probabilities.quads; ++quad) {
      const Quad values = probabilities(point, quad);
      for (int lane = 0; lane < 4; ++lane) {
        if (values[lane] <= most) continue;
        most = values[lane];
        best = 4 * quad + lane;
      }
    }
    labels[point] = best;
  });
}

FreeEnergy sum_free_energy(int count, int labels, ConstRows probabilities, ConstRows unary_logits,
                           ConstRows messages) {
  const int part_count = std::min(count, 8192);
  DeviceBuffer<FreeEnergy> buffer;
  const Address<FreeEnergy> parts = buffer.uninitialised(Device::cuda, part_count);
  launch(part_count, [=] MENDFIELD_LAMBDA(int number) {
    FreeEnergy part;
    for (int point = number; point < count; point += part_count) {
      for (int label = 0; label < labels; ++label) {
        const float q = probabilities.channel(point, label);
        if (q == 0) continue;
        part.unary -= q * unary_logits.channel(point, label);
        part.pairwise -= 0.5 * q * messages.channel(point, label);
        part.entropy -= q * std::log(q);
      }
    }
    parts[number] = part;
  });
  FreeEnergy sum;
  for (const FreeEnergy& part : fetch(parts, part_count)) sum += part;
  return sum;
}

class DeviceField final : public Field {
 public:
  DeviceField(const PointGrid& grid, int labels)
      : Field(grid, labels), count_(static_cast<int>(grid.point_count())), quads_(quads_for(labels)) {}

  void set_unary(const ImageView& energies) override {
    DeviceBuffer<std::byte> copy;
    unary_logits_ = read_logits(tiling_, gauss::device_array(tiling_, "the unary", energies, labels_, copy));
  }

  void fill_unary(FunctionRef<void(const gauss::Tile&, float*)> fill) override {
    Image<float> energies(tiling_.grid().rows(), tiling_.grid().width, labels_);
    Scratch<float> scratch(tiling_.plane_size() * labels_);
    tiling_.parallel([&](const gauss::Tile& tile) {
      fill(tile, scratch.mine());
      tiling_.write_rows(tile, scratch.mine(), labels_, labels_, energies.row(0));
    });
    set_unary(energies);
  }

  void clamp(const ImageView& labels) override {
    DeviceBuffer<std::byte> copy;
    const std::string_view name = "the array of clamped labels";
    clamped_ = labels.given()
                   ? read_clamps(tiling_, gauss::device_array(tiling_, name, labels, 1, copy), labels_)
                   : DeviceBuffer<int>();
  }

  int add_kernel(std::span<const Features> features, const KernelOptions& options) override {
    DeviceTerm term{{}, checked_weight(options.weight), {}, is_symmetric(options.filter)};
    term.compatibility = upload_costs(options.compatibility);
    for (const Features& own : features) {
      term.filters.push_back(gauss::make_device_filter(tiling_, own, options.filter));
    }
    terms_.push_back(std::move(term));
    return static_cast<int>(terms_.size()) - 1;
  }

  void set_weight(int kernel, double weight) override {
    require_kernel(kernel, terms_.size());
    terms_[kernel].weight = checked_weight(weight);
  }

  void set_compatibility(int kernel, std::span<const double> costs) override {
    terms_.at(kernel).compatibility = upload_costs(costs);
  }

  void set_gains(int kernel, const ImageView& gains) override {
    DeviceBuffer<std::byte> copy;
    read_plane(gauss::device_array(tiling_, "the array of gains", gains, 1, copy),
               terms_.at(kernel).gains.uninitialised(Device::cuda, count_));
  }

  [[nodiscard]] Image<float> filter(int kernel, const ImageView& values) const override {
    Image<float> filtered(values.height, values.width, values.channels);
    gauss::filter_on_device(tiling_, *terms_.at(kernel).filters.front(), values, filtered.elements(),
                            Device::cpu);
    return filtered;
  }

  Convergence infer_into(const Schedule& schedule, const CrfOutputs& outputs,
                         FunctionRef<void(int)> on_update) const override {
    DeviceBuffer<Quad> unary_buffer;
    DeviceBuffer<Quad> logits_buffer;
    DeviceBuffer<Quad> probabilities_buffer;
    DeviceBuffer<int> change_buffer;
    const ConstRows unary = unary_logits(unary_buffer);
    const Rows logits = make_rows(logits_buffer, count_, quads_);
    const Rows probabilities = make_rows(probabilities_buffer, count_, quads_);
    const auto run = [&](const Sweep& sweep) {
      if (sweep.given.given()) {
        read_probabilities(tiling_, "the start", sweep.given, labels_, probabilities_buffer);
        if (clamped_.address()) hold_clamped(count_, clamped_.address(), probabilities);
        return 0.0F;
      }
      const Address<int> change = sweep.measure ? change_buffer.zeroed(Device::cuda, 1) : Address<int>();
      softmax_on_device({count_, sweep.receive ? receive(probabilities, unary, logits) : unary, probabilities,
                         clamped_.address(), change});
      return change ? std::bit_cast<float>(fetch(change, 1)[0]) : 0.0F;
    };
    const Convergence outcome = follow(schedule, run, on_update);

    write_rows(probabilities, labels_, outputs.probabilities, outputs.memory);
    if (!outputs.labels.empty()) {
      write_output(outputs.labels, outputs.memory,
                   [&](Address<std::int64_t> labels) { write_most_probable(probabilities, count_, labels); });
    }
    return outcome;
  }

  [[nodiscard]] FreeEnergy free_energy(const ImageView& view) const override {
    DeviceBuffer<Quad> unary_buffer;
    DeviceBuffer<Quad> messages_buffer;
    DeviceBuffer<Quad> probabilities_buffer;
    const Rows probabilities =
        read_probabilities(tiling_, "the array of probabilities", view, labels_, probabilities_buffer);
    const Rows messages = make_rows(messages_buffer, count_, quads_);
    write_zero_logits(count_, labels_, messages);
    return sum_free_energy(count_, labels_, probabilities, unary_logits(unary_buffer),
                           receive(probabilities, messages, messages));
  }

  [[nodiscard]] CrfGradient gradient(const ImageView& by_probabilities, int iterations,
                                     std::span<float> unary, Device memory) const override {
    require(iterations >= 0, "iterations is {}, and must not be negative", iterations);
    for (const DeviceTerm& term : terms_) {
      require_differentiable(term.filters.size(), term.symmetric);
      require(!term.gains.address(), "the gradient of a kernel with gains has no CUDA path");
    }
    DeviceBuffer<std::byte> copy;
    DeviceBuffer<Quad> unary_buffer;
    DeviceBuffer<Quad> by_marginals_buffer;
    DeviceBuffer<Quad> by_unary_buffer;
    const DeviceImage given = gauss::device_array(tiling_, "the gradient", by_probabilities, labels_, copy);
    const Rows by_unary = make_rows(by_unary_buffer, count_, quads_);
    CrfGradient gradient =
        pass_back({count_, labels_, unary_logits(unary_buffer), clamped_.address()}, terms_, iterations,
                  read_rows(given, 1, 0, by_marginals_buffer), by_unary);
    write_rows(by_unary, labels_, unary, memory);
    return gradient;
  }

 private:
  [[nodiscard]] DeviceBuffer<Quad> upload_costs(std::span<const double> costs) const {
    const std::vector<float> rows = transposed_costs(costs, std::size_t{4} * quads_);
    DeviceBuffer<Quad> buffer;
    if (rows.empty()) return buffer;
    copy_bytes(Device::cpu, rows.data(), Device::cuda, make_rows(buffer, labels_, quads_).data.opaque(),
               rows.size() * sizeof(float));
    return buffer;
  }

  /// Until a unary is set, they are written to `buffer`.
  ConstRows unary_logits(DeviceBuffer<Quad>& buffer) const {
    if (unary_logits_.address()) return {unary_logits_.address(), quads_};
    const Rows zeros = make_rows(buffer, count_, quads_);
    write_zero_logits(count_, labels_, zeros);
    return zeros;
  }

  /// Returns base - sum over terms of weight mu G Q, which is in `logits` unless there is no term.
  [[nodiscard]] ConstRows receive(ConstRows probabilities, ConstRows base, Rows logits) const {
    for (const DeviceTerm& term : terms_) {
      if (term.weight == 0) continue;
      term.receive(count_, labels_, probabilities, base, logits);
      base = logits;
    }
    return base;
  }

  int count_;
  int quads_;
  DeviceBuffer<Quad> unary_logits_;
  DeviceBuffer<int> clamped_;  ///< Empty if all points are free.
  std::vector<DeviceTerm> terms_;
};

}  // namespace

std::unique_ptr<Field> make_device_field(const PointGrid& grid, int labels) {
  require_device(Device::cuda);
  return std::make_unique<DeviceField>(grid, labels);
}

}  // namespace mendfield::crf
