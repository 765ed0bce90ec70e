#include "gated/gated_inference.h"

#include <algorithm>

namespace mendfield::gated {

using linear::ChunkSpan;
using linear::Form;

void GatedInference::prepare(const GatedField& field, const GatedInput& input, const Options& options) {
  field_ = &field;
  options_ = options;
  scene_.prepare(input);
  const int count = options.keep_stages ? field.stages() + (options.uncertainty ? 1 : 0) : 1;
  if (std::ssize(stages_) < count) stages_.resize(count);
  for (int index = 0; index < count; ++index) prepare_stage(index);
  if (options.uncertainty) doubt_.reset(scene().grid, 1);
}

void GatedInference::prepare_stage(int index) {
  const linear::Grid& grid = scene().grid;
  Stage& memory = stages_[index];
  memory.outputs.reset(grid, kOutputCount);
  if (index == 0) pixels_.select(scene(), memory.outputs[0]);
  for (Buffer<float>* values : {&memory.hidden, &memory.state}) {
    std::fill_n(values->uninitialised(pixels_.value_count()), kBatch * kWidth, 0.0F);
  }
  if (index == field_->stages()) return;
  memory.estimate.reset(grid, 1);
  memory.solver.prepare(grid, {}, scene().free, scene_.coarse());
  memory.solver.chunks().for_each([&](ChunkSpan chunks) {
    blend(memory.solver.cells(chunks), 1, scene().precision, 0, memory.solver.stencil().ground());
  });
}

const float* GatedInference::estimate(int index) {
  return index < 0 ? scene().start : stage(index).estimate[0];
}

GatePass GatedInference::gate_pass(int index) {
  const bool is_error_gate = index == field_->stages();
  const std::ptrdiff_t set = field_->set_for(scene_.coarse() != nullptr) * field_->set_size();
  return {.pixels = pixels_,
          .source = {scene(), estimate(index - 1), is_error_gate ? doubt_[0] : nullptr,
                     is_error_gate ? surroundings_.cells() : nullptr},
          .parameters = field_->parameters.data() + set + GatedField::first_parameter(index),
          .arm = field_->arms[index],
          .earlier_state = index > 0 ? stage(index - 1).state.data() : nullptr,
          .hidden = stage(index).hidden.data(),
          .state = stage(index).state.data(),
          .output_count = is_error_gate ? int{kErrorOutputCount} : int{kOutputCount}};
}

EdgeSource GatedInference::edge_source(int index) {
  return {scene(), stage(index).outputs, estimate(index - 1), index > 0};
}

void GatedInference::gate_edges(int index) {
  Stage& memory = stage(index);
  run_gate(gate_pass(index), memory.outputs);
  const EdgeSource edges = edge_source(index);
  pixels_.chunks().for_each(
      [&](ChunkSpan chunks) { assemble_edges(edges, chunks, memory.solver.stencil()); });
}

linear::SolveReport GatedInference::solve(int index) {
  Stage& memory = stage(index);
  memory.solver.factor();

  float* x = memory.estimate[0];
  if (x != estimate(index - 1)) std::copy_n(estimate(index - 1), scene().grid.plane_size(), x);
  sum_forces(memory);
  linear::SolveLimits limits = options_.limits;
  if (index + 1 < field_->stages()) limits.iterations -= options_.spared_iterations;
  const linear::SolveReport report = memory.solver.solve(x, limits);
  if (index == 0 && options_.uncertainty && scene_.coarse() == nullptr) solve_doubt(memory);
  return report;
}

void GatedInference::sum_forces(Stage& stage) {
  const linear::Grid& grid = scene().grid;
  const float* x = stage.estimate[0];
  forces_.reset(grid);
  for (int part = 0; part < linear::kParts; ++part) {
    const linear::Offset corner = linear::corner_of(part);
    const std::ptrdiff_t p = grid.at(corner);
    float* rhs = stage.solver.rhs() + p;
    forces_.add_step({.form = Form::difference, .out = rhs, .centre = scene().start + p});
    forces_.add_term({scene().precision + p, x + p});
    forces_.add_step({Form::scaled, rhs, rhs, scene().free + p});
    for (int d = 0; d < 4; ++d) {
      forces_.add_term({.a = stage.outputs[kLogits + d] + p, .factor = 1});
      forces_.add_term({.a = stage.outputs[kLogits + d] + grid.at(corner - kDirections[d]), .factor = -1});
    }
  }
  forces_.run(stage.solver.chunks());
  if (scene_.coarse() != nullptr) scene_.coarse()->add_pull(x, nullptr, stage.solver.rhs());
}

/// The first stage has not yet committed to edges, so its random walks still reach every surface in question.
void GatedInference::solve_doubt(Stage& stage) {
  linear::Solver& solver = stage.solver;
  solver.chunks().for_each([&](ChunkSpan chunks) {
    sum_squared_steps(solver.stencil(), chunks, stage.estimate[0], solver.rhs());
  });
  solver.solve(doubt_[0], options_.limits);
}

void GatedInference::remove_ringing() {
  if (scene_.coarse() != nullptr) return;
  Stage& last = stage(field_->stages() - 1);
  // A pixel's neighbours are all in other parts, so each part can change in place.
  for (int part = 0; part < linear::kParts; ++part)
    last.solver.chunks().for_each(
        [&](ChunkSpan chunks) { clamp_overshoot(scene(), part, chunks, last.estimate[0]); });
}

const linear::Planes& GatedInference::run_error_gate() {
  const int index = field_->stages();
  surroundings_.measure(scene().grid, estimate(index - 1));
  run_gate(gate_pass(index), stage(index).outputs);
  return stage(index).outputs;
}

}  // namespace mendfield::gated
