#include "linear/domain.h"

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
