#include "labels/label_model.h"

#include "compute/scratch.h"
#include "labels/settings.h"

namespace mendfield::labels {
namespace {

void build_field_with_gate(const LabelProblem& problem, const LabelSettings& settings, const Gate& gate,
                           crf::Field& field) {
  struct Worker {
    explicit Worker(const Gate& its_gate) : pass(its_gate) {}
    GatePass pass;
    Contests contests;
  };
  const gauss::Tiling& tiling = field.tiling();
  const Kernels kernels = add_lattice_kernels(problem, settings, field);
  const ContestFinder finder(problem, settings, field, kernels);
  const std::vector<int> places = gate.class_terms.places_of(problem.classes);
  const std::vector<float> biases = gate.class_terms.biases_at(places);
  Image<float> smooth_gains(tiling.grid().rows(), tiling.grid().width);
  Image<float> guided_gains = smooth_gains;
  std::vector<std::optional<Worker>> workers(thread_count());
  Scratch<float> scratch(2 * tiling.plane_size());
  field.fill_unary([&](const gauss::Tile& tile, float* energies) {
    std::optional<Worker>& slot = workers[thread_index()];
    Worker& worker = slot ? *slot : slot.emplace(gate);
    const GateTerms<float> terms = {energies, scratch.mine(), scratch.mine() + tiling.plane_size()};
    finder.find(GridBox::of_tile(tile), worker.contests);
    worker.pass.forward(worker.contests, biases, terms);
    tiling.write_rows(tile, terms.smooth_gains, 1, 1, smooth_gains.row(0));
    tiling.write_rows(tile, terms.guided_gains, 1, 1, guided_gains.row(0));
  });
  set_gains_and_costs(kernels, smooth_gains, guided_gains, gate.class_terms.costs_at(places), field);
}

}  // namespace

Kernels add_lattice_kernels(const LabelProblem& problem, const LabelSettings& settings, crf::Field& field) {
  return add_kernels(problem, settings, FilterMethod::lattice, field);
}

void set_gains_and_costs(const Kernels& kernels, const ImageView& smooth_gains, const ImageView& guided_gains,
                         std::span<const double> costs, crf::Field& field) {
  for (const Kernel& kernel : kernels.guided) field.set_gains(kernel.number, guided_gains);
  if (!kernels.smooth) return;
  field.set_gains(kernels.smooth->number, smooth_gains);
  field.set_compatibility(kernels.smooth->number, costs);
}

LabelModel LabelModel::from(const ModelContents& contents) {
  LabelModel model = {stored_settings(contents), Gate::stored_in(contents)};
  if (BorderNetwork::is_in(contents))
    model.network = std::make_shared<LoadedNetwork>(BorderNetwork::from(contents));
  return model;
}

LabelModel LabelModel::chosen(const std::optional<Model>& model,
                              const std::optional<LabelSettings>& settings) {
  LabelModel found = (model ? *model : load_model(kDefaultModel)).contents().decoded<LabelModel>();
  if (!settings) return found;
  LabelSettings for_photos = *settings;
  for_photos.depth_width = for_photos.depth_weight = kAsInModel;
  if (setting_values(with_changes(found.settings, for_photos)) != setting_values(found.settings))
    found.gave_up_network = std::exchange(found.network, {}) != nullptr;
  found.settings = with_changes(found.settings, *settings);
  return found;
}

LabelModel LabelModel::plain(const LabelSettings& settings) {
  return chosen(load_model("plain_crf"), settings);
}

LabelModel LabelModel::identity() {
  return plain(
      {.softness = 0, .doubt = 1e-9, .balance = 0, .smooth_weight = 0, .color_weight = 0, .depth_weight = 0});
}

void LabelModel::store(ModelContents& contents) const {
  store_settings(settings, contents);
  if (gate) gate->store(contents);
  if (network) network->store(contents);
}

Image<float> LabelModel::solve(const LabelProblem& problem, int iterations,
                               FunctionRef<void(int)> on_update) const {
  const PointGrid& grid = problem.space.grid();
  if (problem.labels() == 1) return {grid.rows(), grid.width, 1, 1};
  const auto field = crf::make_field(grid, problem.labels(), problem.device);
  // Scribbles are certain and the rest is unknown, which leaves a gate nothing to decide.
  if (gate && !problem.scribbles) {
    build_field_with_gate(problem, settings, *gate, *field);
  } else {
    build_plain_field(problem, settings, iterations, *field);
  }
  Image<float> probabilities(grid.rows(), grid.width, problem.labels());
  field->infer_into({.iterations = iterations}, {probabilities.elements()}, on_update);
  return probabilities;
}

}  // namespace mendfield::labels
