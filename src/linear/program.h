// Sums of products of shifted planes. Applying a stencil, smoothing, moving between levels, Galerkin
// products and filtering are all such sums, so they share one kernel.
#pragma once

#include <vector>

#include "linear/chunks.h"

namespace mendfield::linear {

/// Every pointer is indexed by cell, so it is a plane plus `Grid::at` of some offset.
struct Term {
  const float* a = nullptr;
  const float* b = nullptr;
  const float* c = nullptr;
  float factor = 1;
};

enum class Form {
  scaled,      ///< factor a
  magnitude,   ///< |a|
  product,     ///< a b
  triple,      ///< a b c
  difference,  ///< a (centre - b)
};

/// out = scale (base + the sum of the terms). A null `base` is 0 and a null `scale` is 1.
struct Step {
  Form form = Form::product;
  float* out = nullptr;
  const float* base = nullptr;
  const float* scale = nullptr;
  const float* centre = nullptr;  ///< For `Form::difference`, which also multiplies `base` by it.
  /// It and the step before it do not read each other's results, so a GPU needs no barrier between them.
  bool is_independent = false;
};

void run_step(const Step& step, std::span<const Term> terms, ChunkSpan chunks);

/// Steps that run in order over the same chunks.
class Program {
 public:
  /// A step may read what earlier steps wrote up to `reach` pixels away.
  void reset(const Grid& grid, int reach = 0);
  void add_step(const Step& step);
  /// Adds to the latest step.
  void add_term(const Term& term);

  [[nodiscard]] std::span<const Step> steps() const { return steps_; }
  [[nodiscard]] std::span<const Term> terms(std::size_t step) const {
    return std::span(terms_).subspan(first_terms_[step], first_terms_[step + 1] - first_terms_[step]);
  }
  [[nodiscard]] bool reaches_neighbours() const { return skew_ != 0; }

  /// On the CPU. Runs all steps over one band of the image while it is in the cache, and bands in parallel.
  void run(const Chunks& chunks) const;

 private:
  void run_one(std::size_t step, ChunkSpan chunks) const { run_step(steps_[step], terms(step), chunks); }

  std::vector<Step> steps_;
  std::vector<std::size_t> first_terms_;
  std::vector<Term> terms_;
  std::int64_t skew_ = 0;
};

}  // namespace mendfield::linear
