#include "linear/domain.h"

#include <algorithm>

#include "core/check.h"
#include "linear/tape_kernels.h"

namespace mendfield::linear {

void store(Tape& tape, const Grid& grid, Pixels<const float> pixels, float* plane, Reads reads) {
  tape.records() ? tape.record(grid.size(), StorePixels{grid, pixels, plane}, reads)
                 : grid.store(&pixels(0, 0), pixels.pitch, plane);
}

void load(Tape& tape, const Grid& grid, const float* plane, Pixels<float> pixels) {
  tape.records() ? tape.record(grid.size(), LoadPixels{grid, plane, pixels}, Reads::anywhere)
                 : grid.load(plane, &pixels(0, 0), pixels.pitch);
}

void fill(Tape& tape, const Grid& grid, float value, float* plane) {
  tape.records() ? tape.record(grid.size(), FillPixels{grid, value, plane}, Reads::anywhere)
                 : grid.fill(value, plane);
}

void Domain::select(Tape& tape, const Grid& grid, const float* free, int channels) {
  require(channels == 1 || !tape.records(), "a system of {} channels has no CUDA path", channels);
  tape_ = &tape;
  grid_ = grid;
  parts_ = kParts * channels;
  if (!tape.records()) chunks_.select(grid, free, channels);
}

void Domain::run(const Program& program, Reads reads) const {
  if (!tape_->records()) return program.run(chunks_);
  for (std::size_t i = 0; i < program.steps().size(); ++i) {
    const Step& step = program.steps()[i];
    const std::span<const Term> terms = program.terms(i);
    if (i > 0)
      reads = program.reaches_neighbours() && !step.is_independent ? Reads::anywhere : Reads::own_place;
    tape_->record(cell_count(), at_cells(StepWithTerms{step, static_cast<int>(terms.size())}), reads,
                  std::as_bytes(terms));
  }
}

void Domain::run(const EdgeWeights& kernel, Reads reads) const {
  if (tape_->records()) return tape_->record(cell_count(), at_cells(kernel), reads);
  chunks_.for_each([&](ChunkSpan piece) { run_cells(piece, kernel); });
}

void Domain::run(const CentreWeights& kernel, Reads reads) const {
  if (tape_->records()) return tape_->record(cell_count(), at_cells(kernel), reads);
  chunks_.for_each([&](ChunkSpan piece) { run_cells(piece, kernel); });
}

/// Calls `copy(cell, even, odd)` with the places of each chunk and of its two halves in the coarser grid.
template <class Copy>
void Domain::for_chunks_by_row(const Grid& coarser, const Copy& copy) const {
  parallel_rows(grid_.cell_rows(), grid_.cell_columns() / 4, [&](int row) {
    const std::ptrdiff_t first = coarser.index(row, 0);
    const int origin = grid_.cell(row, 0);
    for (const int cell : chunks_.in_row(grid_, row)) {
      const std::ptrdiff_t even = first + (cell - origin) / 2;
      copy(cell, even, even + coarser.part_size());
    }
  });
}

void Domain::hand_down(const float* part, const Grid& coarser, float* plane) const {
  if (tape_->records()) return store(*tape_, coarser, by_cell(grid_, part), plane, Reads::own_place);
  for_chunks_by_row(coarser, [=](int cell, std::ptrdiff_t even, std::ptrdiff_t odd) {
    split_chunk(part + cell, plane + even, plane + odd);
  });
}

void Domain::take_up(const Grid& coarser, const float* plane, float* part) const {
  if (tape_->records()) return load(*tape_, coarser, plane, by_cell(grid_, part));
  for_chunks_by_row(coarser, [=](int cell, std::ptrdiff_t even, std::ptrdiff_t odd) {
    merge_chunk(plane + even, plane + odd, part + cell);
  });
}

void Domain::clear_dropped(float* vectors, int count) const {
  if (chunks_.dropped().empty()) return;
  parallel_for(count * parts_, [&](int part) {
    for (const int cell : chunks_.dropped())
      std::fill_n(vectors + part * grid_.part_size() + cell, kChunk, 0.0F);
  });
}

void Domain::clear_dropped_below(const Grid& coarser, float* planes, int count) const {
  if (chunks_.dropped().empty()) return;
  parallel_for(count, [&](int plane) {
    for (const int cell : chunks_.dropped()) {
      const int row = (cell - grid_.cell(0, 0)) / grid_.pitch();
      float* even = planes + plane * coarser.plane_size() + coarser.index(row, cell - grid_.cell(row, 0));
      for (float* half : {even, even + coarser.part_size()}) std::fill_n(half, kChunk / 2, 0.0F);
    }
  });
}

void Domain::blend(Factor a, const float* x, Factor b, float* y, Reads reads) const {
  if (tape_->records())
    return tape_->record(cell_count(), at_cells(Blend{grid_.part_size(), a, x, b, y}), reads);
  if (a.value() == 0 && b.value() == 1) return;
  chunks_.for_each([&](ChunkSpan piece) { linear::blend(cells(piece), a.value(), x, b.value(), y); });
}

void Domain::dot(const float* a, const float* b, double* total) const {
  if (tape_->records()) return tape_->sum(cell_count(), at_cells(Dot{grid_.part_size(), a, b}), total);
  *total = chunks_.sum([&](ChunkSpan piece) { return linear::dot(cells(piece), a, b); });
}

void Domain::invert(const float* mask, float* x, Reads reads) const {
  if (tape_->records())
    return tape_->record(cell_count(), at_cells(Reciprocal{grid_.part_size(), mask, x}), reads);
  chunks_.for_each([&](ChunkSpan piece) { masked_reciprocal(cells(piece), mask, x, x); });
}

}  // namespace mendfield::linear
