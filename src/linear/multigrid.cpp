#include "linear/multigrid.h"

#include <cstdlib>

namespace mendfield::linear {
namespace {

/// Rounding in a Galerkin product can leave a strongly coupled island indefinite. This outweighs it.
constexpr float kDiagonalMargin = 1 + 1e-6F;

/// Pixels of one colour are relaxed together. Adding this share of their mutual couplings to the diagonal is
/// enough for the sweep to converge (Baker, Falgout, Kolev and Yang, 2011).
constexpr float kSameColourShare = 0.5F;

}  // namespace

class Multigrid::Level {
 public:
  /// Without `free`, the level's own mask is used, which the finer level fills.
  void allocate(const Grid& grid, StencilShape shape, const float* free) {
    stencil.reset(grid, shape);
    const int vectors = kVectorCount - (shape.radius == 1 ? 1 : 0);
    vectors_.reset(grid, shape.channels * vectors);
    if (free == nullptr) own_free_.reset(grid, shape.channels);
    free_ = free != nullptr ? free : own_free_[0];
  }

  void select_chunks() { chunks.select(grid(), free_, channels()); }

  [[nodiscard]] bool is_last() const { return chunks.all().empty() || grid().height() * grid().width() == 1; }

  void allocate_coarser(Level& coarse) const {
    coarse.allocate(grid().coarser(), {(radius() + 2) / 2, channels()}, nullptr);
    for (int channel = 0; channel < channels(); ++channel) {
      hand_down(free_ + stencil.at({channel, {}}), coarse, coarse.own_free_[channel]);
    }
  }

  void write_programs(const Level* coarse) {
    write_smoother_setup();
    write_descent(coarse != nullptr);
    write_ascent(coarse != nullptr);
    if (coarse != nullptr) write_galerkin(coarse->stencil);
  }

  void factor_smoother() {
    smoother_setup_.run(chunks);
    chunks.for_each([&](ChunkSpan piece) {
      masked_reciprocal({piece, stencil.parts(), grid().part_size()}, free_, vector(kRelaxation),
                        vector(kRelaxation));
    });
  }

  void factor_coarser(Level& coarse) {
    for (int channel = 0; channel < channels(); ++channel) compute_interpolation(channel);
    for (std::size_t i = 0; i < galerkin_count_; ++i) {
      const GalerkinBatch& batch = galerkin_[i];
      batch.program.run(chunks);
      for (std::size_t k = 0; k < batch.planes.size(); ++k) hand_down(scratch(k), coarse, batch.planes[k]);
    }
  }

  void descend(Level* coarse) {
    descent_.run(chunks);
    for (int channel = 0; coarse != nullptr && channel < channels(); ++channel) {
      hand_down(transfer(channel), *coarse, coarse->vector(kInput) + coarse->stencil.at({channel, {}}));
    }
  }

  void ascend(const Level* coarse) {
    for (int channel = 0; coarse != nullptr && channel < channels(); ++channel) {
      coarse->grid().load(coarse->vector(kOutput) + coarse->stencil.at({channel, {}}),
                          transfer(channel) + grid().cell(0, 0), grid().pitch());
    }
    ascent_.run(chunks);
  }

  enum Vector {
    kInput,
    kOutput,
    kWork,        // The iterate between the two sweeps.
    kResidual,    // Also scratch space while factoring.
    kRelaxation,  // 1 / the smoother's diagonal, and 0 at fixed pixels.
    kWeights,     // Two vectors: a part for each of the 8 neighbours that a coarse pixel interpolates to.
    kSurplus = kWeights + 2,  // The smoother's diagonal less the operator's. Wide stencils only.
    kVectorCount
  };

  [[nodiscard]] float* vector(int which) const { return vectors_[which * channels()]; }

  Stencil stencil;
  Chunks chunks;

 private:
  /// As many coarse coefficients as there is scratch space for.
  struct GalerkinBatch {
    Program program;
    std::vector<float*> planes;
  };

  [[nodiscard]] const Grid& grid() const { return stencil.grid(); }
  [[nodiscard]] int radius() const { return stencil.shape().radius; }
  [[nodiscard]] int channels() const { return stencil.shape().channels; }
  [[nodiscard]] float* at(int which, Site site) const { return vector(which) + stencil.at(site); }
  [[nodiscard]] float* scratch(std::size_t i) const {
    return vector(kWork) + static_cast<std::ptrdiff_t>(i) * grid().part_size();
  }
  /// One value per cell, on its way to or from the coarser level.
  [[nodiscard]] float* transfer(int channel) const { return at(kResidual, {channel, {}}); }

  void hand_down(const float* cells, const Level& coarse, float* plane) const {
    coarse.grid().store(cells + grid().cell(0, 0), grid().pitch(), plane);
  }

  /// P: the weight with which a cell's coarse pixel reaches the fine pixel at `step` from it.
  [[nodiscard]] float* weight_to_fill(int channel, Offset step) const {
    const int tap = (step.y + 1) * 3 + step.x + 1;
    const int part = channel * 8 + (tap > 4 ? tap - 1 : tap);
    return vector(kWeights) + part * grid().part_size();
  }
  /// The same, indexed by the coarse pixel's cell and not by the fine one's.
  [[nodiscard]] const float* weight(int channel, Offset step) const {
    if (step == Offset{}) return free_ + stencil.at({channel, {}});
    return weight_to_fill(channel, step) + grid().cell_shift(step);
  }

  [[nodiscard]] Neighbourhood neighbourhood(Site p) const {
    Neighbourhood around{.couplings{}, .free{}, .ground = at(kResidual, p)};
    int k = 0;
    for_offsets(-1, 1, [&](Offset step) {
      const Site q{p.channel, p.pixel + step};
      around.couplings[k] = stencil.coupling(p, q);
      around.free[k++] = free_ + stencil.at(q);
    });
    return around;
  }

  void compute_interpolation(int channel) {
    const auto out = [&](int y, int x) { return weight_to_fill(channel, {y, x}); };
    const Neighbourhood in_row = neighbourhood({channel, {0, 1}});
    const Neighbourhood in_column = neighbourhood({channel, {1, 0}});
    std::array<const float*, 9> along_row{};
    std::array<const float*, 9> along_column{};
    for (const int k : {0, 2, 6, 8}) {
      const Offset step{k / 3 - 1, k % 3 - 1};
      along_row[k] = stencil.coupling({channel, {step.y, 1 + step.x}}, {channel, {0, 1 + step.x}});
      along_column[k] = stencil.coupling({channel, {1 + step.y, step.x}}, {channel, {1 + step.y, 0}});
    }
    chunks.for_each([&](ChunkSpan piece) {
      edge_weights(piece, in_row, along_row, true, {out(0, 1), out(0, -1)});
      edge_weights(piece, in_column, along_column, false, {out(1, 0), out(-1, 0)});
    });
    const int below = grid().pitch();
    const Neighbourhood in_centre = neighbourhood({channel, {1, 1}});
    chunks.for_each([&](ChunkSpan piece) {
      centre_weights(piece, in_centre, {out(0, 1), out(0, -1), out(0, 1) + below, out(0, -1) + below},
                     {out(1, 0), out(1, 0) + 1, out(-1, 0), out(-1, 0) + 1},
                     {out(1, 1), out(1, -1), out(-1, 1), out(-1, -1)});
    });
  }

  /// Leaves the smoother's diagonal in kRelaxation and each row's sum in kResidual.
  void write_smoother_setup() {
    Program& program = smoother_setup_;
    program.reset(grid());
    for (int part = 0; part < stencil.parts(); ++part) {
      const Site p = Stencil::site_of(part);
      const float* self = stencil.coupling(p, p);
      if (radius() > 1) {
        program.add_step({Form::magnitude, at(kSurplus, p)});
        stencil.for_neighbours(p, [&](Site q) {
          if (q != p && Stencil::part_of(q) == part) program.add_term({stencil.coupling(p, q)});
        });
        program.add_step({Form::scaled, at(kSurplus, p)});
        program.add_term({.a = at(kSurplus, p), .factor = kSameColourShare});
      }
      program.add_step({Form::scaled, at(kRelaxation, p), radius() > 1 ? at(kSurplus, p) : nullptr});
      program.add_term({.a = self, .factor = -1});
      if (p.pixel == Offset{}) continue;
      program.add_step({Form::scaled, at(kResidual, p)});
      stencil.for_neighbours(p,
                             [&](Site q) { program.add_term({.a = stencil.coupling(p, q), .factor = -1}); });
    }
  }

  /// Adds p's pull from the colours that `source(part)` names a vector for.
  template <class Source>
  void add_neighbours(Program& program, Site p, const Source& source) const {
    stencil.for_neighbours(p, [&](Site q) {
      const float* values = source(Stencil::part_of(q));
      if (values == nullptr || (q == p && radius() == 1)) return;
      program.add_term({q == p ? at(kSurplus, p) : stencil.coupling(p, q), values + stencil.at(q)});
    });
  }

  /// A forward sweep from zero, its residual, and the residual's restriction.
  void write_descent(bool has_coarser) {
    Program& program = descent_;
    program.reset(grid(), radius());
    const float* work = vector(kWork);
    for (int part = 0; part < stencil.parts(); ++part) {
      const Site p = Stencil::site_of(part);
      program.add_step({Form::product, at(kWork, p), at(kInput, p), at(kRelaxation, p)});
      add_neighbours(program, p, [&](int other) { return other < part ? work : nullptr; });
    }
    if (!has_coarser) return;
    const int with_residual = radius() == 1 ? stencil.parts() - 1 : stencil.parts();
    for (int part = 0; part < with_residual; ++part) {
      const Site p = Stencil::site_of(part);
      program.add_step({Form::product, at(kResidual, p)});
      add_neighbours(program, p, [&](int other) { return other >= part ? work : nullptr; });
    }
    for (int channel = 0; channel < channels(); ++channel) {
      program.add_step({Form::product, transfer(channel)});
      for_offsets(-1, 1, [&](Offset step) {
        const Site p{channel, step};
        if (Stencil::part_of(p) < with_residual) program.add_term({weight(channel, step), at(kResidual, p)});
      });
    }
  }

  /// The coarse correction's interpolation, and a backward sweep.
  void write_ascent(bool has_coarser) {
    Program& program = ascent_;
    program.reset(grid(), radius());
    const int corrected = radius() == 1 ? stencil.parts() - 1 : stencil.parts();
    for (int part = 0; has_coarser && part < corrected; ++part) {
      const Site p = Stencil::site_of(part);
      program.add_step({Form::product, at(kWork, p), at(kWork, p)});
      for_offsets(-1, 1, [&](Offset step) {
        const Offset coarse = p.pixel - step;
        if (part_of(coarse) != 0) return;
        const int shift = grid().cell_shift(coarse);
        program.add_term({weight(p.channel, step) + shift, transfer(p.channel) + shift});
      });
    }
    for (int part = stencil.parts() - 1; part >= 0; --part) {
      const Site p = Stencil::site_of(part);
      program.add_step({Form::product, at(kOutput, p), at(kInput, p), at(kRelaxation, p)});
      add_neighbours(program, p, [&](int other) { return vector(other > part ? kOutput : kWork); });
    }
  }

  /// P^T A P.
  void write_galerkin(const Stencil& coarse) {
    const std::size_t batch_size = std::size_t{2} * stencil.parts();
    galerkin_count_ = 0;
    for (int channel = 0; channel < channels(); ++channel) {
      const Site p{channel, {}};
      coarse.for_neighbours(p, [&](Site q) {
        if (!Stencil::owns(p, q)) return;
        if (galerkin_count_ == 0 || galerkin_[galerkin_count_ - 1].planes.size() == batch_size) {
          if (galerkin_count_ == galerkin_.size()) galerkin_.emplace_back();
          galerkin_[galerkin_count_].program.reset(grid());
          galerkin_[galerkin_count_++].planes.clear();
        }
        GalerkinBatch& batch = galerkin_[galerkin_count_ - 1];
        write_coarse_coupling(batch.program, channel, q, scratch(batch.planes.size()));
        batch.planes.push_back(coarse.coupling(p, q));
      });
    }
  }

  void write_coarse_coupling(Program& program, int channel, Site other, float* out) const {
    const int shift = grid().cell_shift(2 * other.pixel);
    program.add_step({Form::triple, out});
    for_offsets(-1, 1, [&](Offset from) {
      for_offsets(-1, 1, [&](Offset to) {
        const Site q{other.channel, 2 * other.pixel + to};
        if (std::abs(q.pixel.y - from.y) > radius() || std::abs(q.pixel.x - from.x) > radius()) return;
        program.add_term(
            {weight(channel, from), stencil.coupling({channel, from}, q), weight(q.channel, to) + shift});
      });
    });
    if (other != Site{channel, {}}) return;
    program.add_step({Form::scaled, out});
    program.add_term({.a = out, .factor = kDiagonalMargin});
  }

  Planes vectors_;
  Planes own_free_;
  const float* free_ = nullptr;
  Program smoother_setup_;
  Program descent_;
  Program ascent_;
  std::vector<GalerkinBatch> galerkin_;
  std::size_t galerkin_count_ = 0;
};

Multigrid::Multigrid() = default;
Multigrid::Multigrid(Multigrid&&) noexcept = default;
Multigrid& Multigrid::operator=(Multigrid&&) noexcept = default;
Multigrid::~Multigrid() = default;

void Multigrid::prepare(const Grid& grid, StencilShape shape, const float* free) {
  const auto level = [&](std::size_t i) -> Level& {
    if (i == levels_.size()) levels_.push_back(std::make_unique<Level>());
    return *levels_[i];
  };
  level(0).allocate(grid, shape, free);
  for (depth_ = 1;; ++depth_) {
    Level& fine = level(depth_ - 1);
    fine.select_chunks();
    if (fine.is_last()) break;
    fine.allocate_coarser(level(depth_));
    fine.write_programs(&level(depth_));
  }
  level(depth_ - 1).write_programs(nullptr);

  const Stencil& finest = stencil();
  diagonal_.reset(grid);
  for (int part = 0; part < finest.parts(); ++part) {
    const Site p = Stencil::site_of(part);
    diagonal_.add_step({Form::scaled, finest.coupling(p, p)});
    finest.for_neighbours(p, [&](Site q) {
      diagonal_.add_term(
          {.a = q == p ? finest.ground() + finest.at(p) : finest.coupling(p, q), .factor = -1});
    });
  }
}

Stencil& Multigrid::stencil() const { return levels_[0]->stencil; }
const Chunks& Multigrid::chunks() const { return levels_[0]->chunks; }
const float* Multigrid::softness() const { return levels_[0]->vector(Level::kRelaxation); }
float* Multigrid::input() const { return levels_[0]->vector(Level::kInput); }
float* Multigrid::output() const { return levels_[0]->vector(Level::kOutput); }

void Multigrid::sum_diagonal() { diagonal_.run(chunks()); }

void Multigrid::factor() {
  for (std::size_t i = 0; i < depth_; ++i) {
    levels_[i]->factor_smoother();
    if (i + 1 < depth_) levels_[i]->factor_coarser(*levels_[i + 1]);
  }
}

void Multigrid::cycle() {
  const auto coarser = [&](std::size_t i) { return i + 1 < depth_ ? levels_[i + 1].get() : nullptr; };
  for (std::size_t i = 0; i < depth_; ++i) levels_[i]->descend(coarser(i));
  for (std::size_t i = depth_; i-- > 0;) levels_[i]->ascend(coarser(i));
}

}  // namespace mendfield::linear
