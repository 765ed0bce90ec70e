// The cells of a grid that hold unknowns, and the operations on vectors over them. This is where the solver's
// algorithms, which are written once, meet the device: the CPU runs SIMD loops over the chunks that have
// work, and a GPU records a pass over all cells.
#pragma once

#include "linear/cell_kernels.h"
#include "linear/tape.h"

namespace mendfield::linear {

/// One part of a plane, as an image of the coarser grid's size.
template <class Float>
Pixels<Float> by_cell(const Grid& grid, Float* part) {
  return {Address(part + grid.cell(0, 0)), {grid.cell_rows(), grid.cell_columns()}, grid.pitch()};
}

void store(Tape& tape, const Grid& grid, Pixels<const float> pixels, float* plane,
           Reads reads = Reads::anywhere);
void load(Tape& tape, const Grid& grid, const float* plane, Pixels<float> pixels);
void fill(Tape& tape, const Grid& grid, float value, float* plane);

class Domain {
 public:
  /// `free` has a plane per channel that is not zero at unknowns. A GPU takes one channel.
  void select(Tape& tape, const Grid& grid, const float* free, int channels);

  [[nodiscard]] Tape& tape() const { return *tape_; }
  /// On the CPU alone.
  [[nodiscard]] const Chunks& chunks() const { return chunks_; }
  [[nodiscard]] Cells cells(ChunkSpan chunks) const { return {chunks, parts_, grid_.part_size()}; }
  /// A GPU does not know, and works on regardless.
  [[nodiscard]] bool is_known_empty() const { return !tape_->records() && chunks_.all().empty(); }

  /// `reads` is the first step's.
  void run(const Program& program, Reads reads = Reads::anywhere) const;
  void run(const EdgeWeights& kernel, Reads reads) const;
  void run(const CentreWeights& kernel, Reads reads) const;

  /// Between one part of a plane and a whole plane of the coarser grid. The CPU leaves out what lies outside
  /// the chunks.
  void hand_down(const float* part, const Grid& coarser, float* plane) const;
  void take_up(const Grid& coarser, const float* plane, float* part) const;
  /// On the CPU: zeroes, in consecutive vectors, the chunks that have left since the selection before.
  void clear_dropped(float* vectors, int count) const;
  /// The same, for what `hand_down` wrote from those chunks into consecutive planes of the coarser grid.
  void clear_dropped_below(const Grid& coarser, float* planes, int count) const;

  /// y = a x + b y.
  void blend(Factor a, const float* x, Factor b, float* y, Reads reads = Reads::anywhere) const;
  void dot(const float* a, const float* b, double* total) const;
  /// x = mask / max(|x|, kTiny).
  void invert(const float* mask, float* x, Reads reads) const;

 private:
  template <class Copy>
  void for_chunks_by_row(const Grid& coarser, const Copy& copy) const;
  [[nodiscard]] Offset cell_count() const { return {grid_.cell_rows(), grid_.cell_columns()}; }
  template <class Kernel>
  [[nodiscard]] AtCells<Kernel> at_cells(const Kernel& kernel) const {
    return {grid_.cell(0, 0), grid_.pitch(), kernel};
  }

  Tape* tape_ = nullptr;
  Grid grid_;
  int parts_ = kParts;
  Chunks chunks_;
};

}  // namespace mendfield::linear
