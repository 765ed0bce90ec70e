// What the kernels of a field add to its logits.
#pragma once

#include <span>
#include <vector>

#include "compute/scratch.h"
#include "gauss/normalized_filter.h"

namespace mendfield::crf {

struct PairwiseTerm {
  std::vector<gauss::NormalizedFilter> filters;  ///< One, or one per label.
  float weight = 1;
  std::vector<float> compatibility;  ///< mu transposed: a row per sender. Empty for the Potts model.
  Buffer<float> gains{};  ///< In tile order: what multiplies the weight at each receiver. It may be empty.
  bool symmetric = true;  ///< Whether the normalisation leaves G so.

  /// logits -= scale gains mu filtered, for a tile's rows.
  void add_filtered(const gauss::Tile& tile, float scale, const float* filtered, std::size_t labels,
                    std::size_t stride, float* logits) const;
  [[nodiscard]] bool shared_potts() const { return filters.size() == 1 && compatibility.empty(); }
};

/// The operations of FilterPass, for all terms at once, on rows of `stride` floats.
class Messages {
 public:
  Messages(const gauss::Tiling& tiling, std::span<const PairwiseTerm> terms, int labels, std::size_t stride);

  void send(const gauss::Tile& tile, const float* probabilities);
  void spread();
  /// logits -= sum over terms of weight mu G Q.
  void receive(const gauss::Tile& tile, float* logits);
  void finish_before(const gauss::Tile& tile);

 private:
  struct Channel {
    const PairwiseTerm* term;
    std::vector<gauss::NormalizedFilter::Pass> passes;
  };

  /// rows += weight G Q.
  void slice(Channel& channel, const gauss::Tile& tile, float weight, float* rows);

  int labels_;
  std::size_t stride_;
  std::vector<Channel> channels_;
  Scratch<float> column_;
  Scratch<float> filtered_;
};

}  // namespace mendfield::crf
