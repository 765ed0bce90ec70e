// An update is  z = -U - sum over kernels of  w g mu M,  M = G Q,  Q' = softmax(z),  with the weight w and
// each point's gain g. Writing dx for the loss's derivative by x, the way back is
//
//   dz = Q' (dQ' - Q' . dQ')      dU = -dz           dM = -w g mu^T dz      dQ = sum over kernels of G dM
//   dw = -sum of g dz . mu M      dg = -w dz . mu M      dmu = -sum of w g dz M^T
#include "crf/field_gradient.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/check.h"
#include "crf/softmax.h"

namespace mendfield::crf {
namespace {

float gain_at(const PairwiseTerm& term, std::size_t point) { return term.gains ? term.gains[point] : 1; }

}  // namespace

RecordedInference::RecordedInference(const MeanField& field, int iterations)
    : field_(field), labels_(field.labels()), stride_(gauss::row_stride(std::max(field.labels(), 2))) {
  require(iterations >= 0, "iterations is {}, and must not be negative", iterations);
  for (const PairwiseTerm& term : field.terms_) {
    require_differentiable(term.filters.size(), term.symmetric);
    passes_.emplace_back(term.filters[0], stride_);
  }
  marginals_.push_back(update({}));
  for (int iteration = 0; iteration < iterations; ++iteration) {
    std::vector<Rows>& messages = messages_.emplace_back();
    for (auto& pass : passes_) add_filtered(pass, marginals_.back(), messages.emplace_back(zero_rows()));
    marginals_.push_back(update(messages));
  }
}

RecordedInference::Rows RecordedInference::zero_rows() const {
  Rows rows;
  rows.zeroed(field_.tiling().padded_count() * stride_);
  return rows;
}

Image<float> RecordedInference::unpacked(const Rows& rows) const {
  const gauss::Tiling& tiling = field_.tiling();
  Image<float> image(tiling.grid().rows(), tiling.grid().width, field_.labels());
  tiling.parallel([&](const gauss::Tile& tile) {
    tiling.write_rows(tile, &rows[tile.offset * stride_], stride_, field_.labels(), image.row(0));
  });
  return image;
}

void RecordedInference::add_filtered(gauss::NormalizedFilter::Pass& pass, const Rows& from,
                                     const Rows& to) const {
  field_.tiling().parallel([&](const gauss::Tile& tile) { pass.splat(tile, &from[tile.offset * stride_]); });
  pass.blur();
  field_.tiling().parallel([&](const gauss::Tile& tile) { pass.slice(tile, 1, &to[tile.offset * stride_]); });
}

RecordedInference::Rows RecordedInference::update(std::span<const Rows> messages) const {
  Rows next = zero_rows();
  field_.tiling().parallel([&](const gauss::Tile& tile) {
    float* logits = &next[tile.offset * stride_];
    logits_from_energies(field_.energies_of(tile), tile.count, field_.labels(), stride_, logits);
    for (std::size_t k = 0; k < messages.size(); ++k) {
      const PairwiseTerm& term = field_.terms_[k];
      term.add_filtered(tile, term.weight, &messages[k][tile.offset * stride_], labels_, stride_, logits);
    }
    softmax_rows(logits, tile.count, stride_);
    if (!field_.clamped_.empty()) field_.hold_clamped(tile, stride_, logits);
  });
  return next;
}

class RecordedInference::Backward {
 public:
  Backward(const RecordedInference& forward, const ImageView& by_probabilities)
      : forward_(forward),
        tiling_(forward.field_.tiling()),
        labels_(forward.labels_),
        stride_(forward.stride_),
        by_marginals_(forward.zero_rows()),
        by_logits_(forward.zero_rows()),
        by_messages_(forward.zero_rows()),
        by_unary_(forward.zero_rows()) {
    tiling_.require_array("the gradient", by_probabilities, static_cast<int>(labels_));
    tiling_.parallel([&](const gauss::Tile& tile) {
      tiling_.read_rows(tile, by_probabilities, stride_, &by_marginals_[tile.offset * stride_]);
    });
    for (const PairwiseTerm& term : forward.field_.terms_) {
      const KernelGradient zeros = {0, std::vector<double>(term.compatibility.size()), {}};
      kernels_.push_back(
          {std::vector(tiling_.tiles().size(), zeros), std::vector<float>(tiling_.padded_count())});
    }
  }

  FieldGradient run() {
    for (std::size_t step = forward_.messages_.size(); step > 0; --step) {
      tiling_.parallel([&](const gauss::Tile& tile) { through_softmax(tile, forward_.marginals_[step]); });
      for (std::size_t k = 0; k < kernels_.size(); ++k) {
        tiling_.parallel(
            [&](const gauss::Tile& tile) { through_kernel(tile, k, forward_.messages_[step - 1][k]); });
        forward_.add_filtered(forward_.passes_[k], by_messages_, by_marginals_);
      }
    }
    tiling_.parallel([&](const gauss::Tile& tile) { through_softmax(tile, forward_.marginals_[0]); });
    FieldGradient gradient = {forward_.unpacked(by_unary_), {}};
    for (std::size_t k = 0; k < kernels_.size(); ++k) gradient.kernels.push_back(total_of(k));
    return gradient;
  }

 private:
  /// Each tile has its own sums, so that the total does not depend on the threads.
  struct KernelSums {
    std::vector<KernelGradient> of_tiles;
    std::vector<float> by_gains;
  };

  /// From dQ' to dz and dU. It leaves dQ at 0.
  void through_softmax(const gauss::Tile& tile, const Rows& marginals) {
    for (std::size_t at = tile.offset * stride_; at < (tile.offset + tile.count) * stride_; at += stride_) {
      const float mean =
          std::inner_product(&marginals[at], &marginals[at + labels_], &by_marginals_[at], 0.0F);
      for (std::size_t l = at; l < at + labels_; ++l) {
        by_unary_[l] -= by_logits_[l] = marginals[l] * (by_marginals_[l] - mean);
      }
    }
    std::fill_n(&by_marginals_[tile.offset * stride_], tile.count * stride_, 0.0F);
  }

  /// From dz to dM, dw, dg and dmu.
  void through_kernel(const gauss::Tile& tile, std::size_t kernel, const Rows& messages) {
    const PairwiseTerm& term = forward_.field_.terms_[kernel];
    KernelGradient& sums = kernels_[kernel].of_tiles[tile.index];
    for (std::size_t point = tile.offset; point < tile.offset + tile.count; ++point) {
      const float* by_logits = &by_logits_[point * stride_];
      const float* message = &messages[point * stride_];
      const float scale = term.weight * gain_at(term, point);
      float agreement = 0;
      for (std::size_t sender = 0; sender < labels_; ++sender) {
        float pulled = by_logits[sender];
        if (!term.compatibility.empty()) {
          pulled = -std::inner_product(by_logits, by_logits + labels_, &term.compatibility[sender * labels_],
                                       0.0F);
          for (std::size_t l = 0; l < labels_; ++l) {
            sums.compatibility[l * labels_ + sender] -= scale * by_logits[l] * message[sender];
          }
        }
        agreement += pulled * message[sender];
        by_messages_[point * stride_ + sender] = scale * pulled;
      }
      sums.weight += gain_at(term, point) * agreement;
      kernels_[kernel].by_gains[point] += term.weight * agreement;
    }
  }

  [[nodiscard]] KernelGradient total_of(std::size_t kernel) const {
    const KernelSums& sums = kernels_[kernel];
    KernelGradient total = {0, std::vector<double>(sums.of_tiles[0].compatibility.size()), {}};
    for (const KernelGradient& part : sums.of_tiles) {
      total.weight += part.weight;
      std::ranges::transform(total.compatibility, part.compatibility, total.compatibility.begin(),
                             std::plus());
    }
    if (!forward_.field_.terms_[kernel].gains) return total;
    total.gains.assign(tiling_.grid().rows(), tiling_.grid().width);
    for (const gauss::Tile& tile : tiling_.tiles()) {
      tiling_.write_rows(tile, &sums.by_gains[tile.offset], 1, 1, total.gains.row(0));
    }
    return total;
  }

  const RecordedInference& forward_;
  const gauss::Tiling& tiling_;
  std::size_t labels_;
  std::size_t stride_;
  Rows by_marginals_;
  Rows by_logits_;
  Rows by_messages_;
  Rows by_unary_;
  std::vector<KernelSums> kernels_;
};

FieldGradient RecordedInference::gradient(const ImageView& by_probabilities) const {
  return Backward(*this, by_probabilities).run();
}

CrfGradient MeanField::gradient(const ImageView& by_probabilities, int iterations, std::span<float> unary,
                                Device memory) const {
  require(memory == Device::cpu, "the output is in GPU memory, and device is cpu");
  FieldGradient found = RecordedInference(*this, iterations).gradient(by_probabilities);
  std::ranges::copy(found.unary.elements(), unary.begin());
  CrfGradient gradient;
  for (KernelGradient& kernel : found.kernels) {
    gradient.weights.push_back(kernel.weight);
    gradient.compatibilities.push_back(std::move(kernel.compatibility));
  }
  return gradient;
}

}  // namespace mendfield::crf
