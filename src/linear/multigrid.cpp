#include "linear/multigrid.h"

#include <cstdlib>
#include <utility>

#include "compute/buffer.h"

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
  /// The floats that a level takes. Only the finest is given its mask of unknowns.
  static std::size_t size_of(const Grid& grid, StencilShape shape, bool is_finest, bool is_last) {
    return grid.plane_size() *
           (Stencil::plane_count(shape) + shape.channels * vectors_of(shape, is_finest, is_last));
  }
  static int vectors_of(StencilShape shape, bool is_finest, bool is_last) {
    const bool only_smooths = is_finest && is_last && shape.radius == 1;
    return only_smooths ? kWork + 1 : vector_count(shape) + (is_finest ? 0 : 1);
  }
  static StencilShape coarser(StencilShape shape) { return {(shape.radius + 2) / 2, shape.channels}; }

  /// Lies in zeroed `memory`. Without `finer`, its unknowns are those of `free`.
  void lay_out(Tape& tape, const Grid& grid, StencilShape shape, float* memory, const Level* finer,
               const float* free) {
    stencil = {grid, shape, memory};
    vectors_ = memory + Stencil::plane_count(shape) * grid.plane_size();
    float* own_free = finer != nullptr ? vector(vector_count(shape)) : nullptr;
    for (int channel = 0; finer != nullptr && channel < channels(); ++channel) {
      store(tape, grid, by_cell(finer->grid(), finer->free_ + finer->stencil.at({channel, {}})),
            own_free + stencil.at({channel, {}}));
    }
    free_ = finer != nullptr ? own_free : free;
    domain.select(tape, grid, free_, channels());
  }

  /// For a level that was laid out in the memory that it had before, in place of zeroing that.
  void clear_dropped(const Level& finer) const {
    domain.clear_dropped(vector(0), vector_count(stencil.shape()));
    // The finer level hands down the stencil, and the input that follows it.
    finer.domain.clear_dropped_below(grid(), stencil.ground(),
                                     Stencil::plane_count(stencil.shape()) + channels());
  }

  void write_programs(const Level* coarse) {
    const Operands operands(grid(), stencil.shape(), stencil.ground(), free_,
                            coarse != nullptr ? coarse->stencil.ground() : nullptr);
    if (written_for_ == operands) return;
    written_for_ = {};
    write_smoother_setup(coarse != nullptr);
    write_descent(coarse != nullptr);
    write_ascent(coarse != nullptr);
    if (coarse != nullptr) write_galerkin(coarse->stencil);
    written_for_ = operands;
  }

  void factor_smoother() {
    domain.run(smoother_setup_);
    domain.invert(free_, vector(kRelaxation), Reads::own_place);
  }

  void factor_coarser(Level& coarse) {
    for (int channel = 0; channel < channels(); ++channel) compute_interpolation(channel);
    for (std::size_t i = 0; i < galerkin_count_; ++i) {
      const GalerkinBatch& batch = galerkin_[i];
      domain.run(batch.program);
      for (std::size_t k = 0; k < batch.planes.size(); ++k)
        domain.hand_down(scratch(k), coarse.grid(), batch.planes[k]);
    }
  }

  void descend(Level* coarse) {
    domain.run(descent_);
    for (int channel = 0; coarse != nullptr && channel < channels(); ++channel) {
      domain.hand_down(transfer(channel), coarse->grid(),
                       coarse->vector(kInput) + coarse->stencil.at({channel, {}}));
    }
  }

  void ascend(const Level* coarse) {
    for (int channel = 0; coarse != nullptr && channel < channels(); ++channel) {
      domain.take_up(coarse->grid(), coarse->vector(kOutput) + coarse->stencil.at({channel, {}}),
                     transfer(channel));
    }
    domain.run(ascent_);
  }

  enum Vector {
    kInput,
    kOutput,
    kRelaxation,  // 1 / the smoother's diagonal, and 0 at fixed pixels.
    kWork,        // The iterate between the two sweeps.
    kResidual,    // Also scratch space while factoring.
    kWeights,     // Two vectors: a part for each of the 8 neighbours that a coarse pixel interpolates to.
    kSurplus = kWeights + 2,  // The smoother's diagonal less the operator's. Wide stencils only.
    kVectorCount
  };

  [[nodiscard]] float* vector(int which) const { return vectors_ + grid().plane_size() * which * channels(); }

  Stencil stencil;
  Domain domain;

 private:
  /// All that the programs depend on: the layout, the memory, the unknowns' mask and the coarser level's
  /// memory.
  using Operands = std::tuple<Grid, StencilShape, const float*, const float*, const float*>;

  /// As many coarse coefficients as there is scratch space for.
  struct GalerkinBatch {
    Program program;
    std::vector<float*> planes;
  };

  static int vector_count(StencilShape shape) { return kVectorCount - (shape.radius == 1 ? 1 : 0); }

  [[nodiscard]] const Grid& grid() const { return stencil.grid(); }
  [[nodiscard]] int radius() const { return stencil.shape().radius; }
  [[nodiscard]] int channels() const { return stencil.shape().channels; }
  [[nodiscard]] float* at(int which, Node node) const { return vector(which) + stencil.at(node); }
  [[nodiscard]] float* scratch(std::size_t i) const {
    return vector(kWork) + static_cast<std::ptrdiff_t>(i) * grid().part_size();
  }
  /// One value per cell, on its way to or from the coarser level.
  [[nodiscard]] float* transfer(int channel) const { return at(kResidual, {channel, {}}); }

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

  [[nodiscard]] Neighbourhood neighbourhood(Node p) const {
    Neighbourhood around{.couplings{}, .free{}, .ground = at(kResidual, p)};
    int k = 0;
    for_offsets(-1, 1, [&](Offset step) {
      const Node q{p.channel, p.pixel + step};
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
    domain.run(EdgeWeights{in_row, along_row, true, {out(0, 1), out(0, -1)}}, Reads::own_place);
    domain.run(EdgeWeights{in_column, along_column, false, {out(1, 0), out(-1, 0)}}, Reads::own_place);
    const int below = grid().pitch();
    domain.run(CentreWeights{neighbourhood({channel, {1, 1}}),
                             {out(0, 1), out(0, -1), out(0, 1) + below, out(0, -1) + below},
                             {out(1, 0), out(1, 0) + 1, out(-1, 0), out(-1, 0) + 1},
                             {out(1, 1), out(1, -1), out(-1, 1), out(-1, -1)}},
               Reads::anywhere);
  }

  /// Leaves the smoother's diagonal in kRelaxation and, for the interpolation, each row's sum in kResidual.
  void write_smoother_setup(bool has_coarser) {
    Program& program = smoother_setup_;
    program.reset(grid());
    for (int part = 0; part < stencil.parts(); ++part) {
      const Node p = Stencil::node_of(part);
      const float* self = stencil.coupling(p, p);
      if (radius() > 1) {
        program.add_step({Form::magnitude, at(kSurplus, p)});
        stencil.for_neighbours(p, [&](Node q) {
          if (q != p && Stencil::part_of(q) == part) program.add_term({stencil.coupling(p, q)});
        });
        program.add_step({Form::scaled, at(kSurplus, p)});
        program.add_term({.a = at(kSurplus, p), .factor = kSameColourShare});
      }
      program.add_step({Form::scaled, at(kRelaxation, p), radius() > 1 ? at(kSurplus, p) : nullptr});
      program.add_term({.a = self, .factor = -1});
      if (!has_coarser || p.pixel == Offset{}) continue;
      program.add_step({Form::scaled, at(kResidual, p)});
      stencil.for_neighbours(p,
                             [&](Node q) { program.add_term({.a = stencil.coupling(p, q), .factor = -1}); });
    }
  }

  /// Adds p's pull from the colours that `source(part)` names a vector for.
  template <class Source>
  void add_neighbours(Program& program, Node p, const Source& source) const {
    stencil.for_neighbours(p, [&](Node q) {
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
      const Node p = Stencil::node_of(part);
      program.add_step({Form::product, at(kWork, p), at(kInput, p), at(kRelaxation, p)});
      add_neighbours(program, p, [&](int other) { return other < part ? work : nullptr; });
    }
    if (!has_coarser) return;
    const int with_residual = radius() == 1 ? stencil.parts() - 1 : stencil.parts();
    for (int part = 0; part < with_residual; ++part) {
      const Node p = Stencil::node_of(part);
      program.add_step({.out = at(kResidual, p), .is_independent = part > 0});
      add_neighbours(program, p, [&](int other) { return other >= part ? work : nullptr; });
    }
    for (int channel = 0; channel < channels(); ++channel) {
      program.add_step({Form::product, transfer(channel)});
      for_offsets(-1, 1, [&](Offset step) {
        const Node p{channel, step};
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
      const Node p = Stencil::node_of(part);
      program.add_step({.out = at(kWork, p), .base = at(kWork, p), .is_independent = part > 0});
      for_offsets(-1, 1, [&](Offset step) {
        const Offset coarse = p.pixel - step;
        if (part_of(coarse) != 0) return;
        const int shift = grid().cell_shift(coarse);
        program.add_term({weight(p.channel, step) + shift, transfer(p.channel) + shift});
      });
    }
    for (int part = stencil.parts() - 1; part >= 0; --part) {
      const Node p = Stencil::node_of(part);
      program.add_step({Form::product, at(kOutput, p), at(kInput, p), at(kRelaxation, p)});
      add_neighbours(program, p, [&](int other) { return vector(other > part ? kOutput : kWork); });
    }
  }

  /// P^T A P.
  void write_galerkin(const Stencil& coarse) {
    const std::size_t batch_size = std::size_t{2} * stencil.parts();
    galerkin_count_ = 0;
    for (int channel = 0; channel < channels(); ++channel) {
      const Node p{channel, {}};
      coarse.for_neighbours(p, [&](Node q) {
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

  void write_coarse_coupling(Program& program, int channel, Node other, float* out) const {
    const int shift = grid().cell_shift(2 * other.pixel);
    program.add_step({Form::triple, out});
    for_offsets(-1, 1, [&](Offset from) {
      for_offsets(-1, 1, [&](Offset to) {
        const Node q{other.channel, 2 * other.pixel + to};
        if (std::abs(q.pixel.y - from.y) > radius() || std::abs(q.pixel.x - from.x) > radius()) return;
        program.add_term(
            {weight(channel, from), stencil.coupling({channel, from}, q), weight(q.channel, to) + shift});
      });
    });
    if (other != Node{channel, {}}) return;
    program.add_step({Form::scaled, out});
    program.add_term({.a = out, .factor = kDiagonalMargin});
  }

  float* vectors_ = nullptr;
  const float* free_ = nullptr;
  Operands written_for_{};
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

void Multigrid::prepare(Tape& tape, const Grid& grid, StencilShape shape, const float* free,
                        Shortcuts shortcuts) {
  const int most_levels = shortcuts.most_levels;
  const std::size_t finest_size = Level::size_of(grid, shape, true, most_levels == 1);
  const std::tuple layout(grid, shape, tape.device(), most_levels);
  was_kept_ = std::exchange(layout_, {}) == layout && shortcuts.fills_stencil && !tape.records();
  std::size_t size = 0;
  std::size_t levels = 1;
  for (auto [own, own_shape] = std::pair(grid, shape);
       own.size() != Offset{1, 1} && std::cmp_less(levels, most_levels); ++levels) {
    own = own.coarser();
    own_shape = Level::coarser(own_shape);
    size += Level::size_of(own, own_shape, false, false);
  }
  if (!was_kept_) {
    finest_ = finest_memory_.zeroed(tape.device(), finest_size);
    coarse_ = coarse_memory_.zeroed(tape.device(), size);
  }

  const std::size_t depth_before = depth_;
  float* memory = coarse_;
  Level* finer = nullptr;
  for (depth_ = 0; depth_ < levels && (finer == nullptr || !finer->domain.is_known_empty()); ++depth_) {
    if (depth_ == levels_.size()) levels_.push_back(std::make_unique<Level>());
    Level& level = *levels_[depth_];
    if (finer == nullptr) {
      level.lay_out(tape, grid, shape, finest_, nullptr, free);
      if (was_kept_)
        level.domain.clear_dropped(level.vector(0), Level::vectors_of(shape, true, most_levels == 1));
    } else {
      const Grid own = finer->stencil.grid().coarser();
      const StencilShape own_shape = Level::coarser(finer->stencil.shape());
      const std::size_t own_size = Level::size_of(own, own_shape, false, false);
      // A level that was left out last time has missed what was dropped then.
      if (was_kept_ && depth_ >= depth_before) zero_host(memory, own_size * sizeof(float));
      level.lay_out(tape, own, own_shape, memory, finer, free);
      if (was_kept_ && depth_ < depth_before) level.clear_dropped(*finer);
      memory += own_size;
      finer->write_programs(&level);
    }
    finer = &level;
  }
  finer->write_programs(nullptr);
  layout_ = layout;

  const Stencil& finest = stencil();
  diagonal_.reset(grid);
  for (int part = 0; part < finest.parts(); ++part) {
    const Node p = Stencil::node_of(part);
    diagonal_.add_step({Form::scaled, finest.coupling(p, p)});
    finest.for_neighbours(p, [&](Node q) {
      diagonal_.add_term(
          {.a = q == p ? finest.ground() + finest.at(p) : finest.coupling(p, q), .factor = -1});
    });
  }
}

Stencil& Multigrid::stencil() const { return levels_[0]->stencil; }
const Domain& Multigrid::domain() const { return levels_[0]->domain; }
const float* Multigrid::softness() const { return levels_[0]->vector(Level::kRelaxation); }
float* Multigrid::input() const { return levels_[0]->vector(Level::kInput); }
float* Multigrid::output() const { return levels_[0]->vector(Level::kOutput); }

void Multigrid::sum_diagonal() { domain().run(diagonal_); }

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
