#include "labels/training/network_fitter.h"

#include "labels/network/lessons/network_trainer.h"

namespace mendfield::labels {

bool adapts_network(const LabelModel& model, const Examples& examples) {
  return model.network && std::ranges::all_of(examples, [](const ReadExample* example) {
           const PointGrid& grid = example->input.grid();
           return suits_network(example->input, {}) && std::min(grid.height, grid.width) > 1;
         });
}

LabelModel with_adapted_network(Job& job, LabelModel model, const Examples& examples, int steps) {
  std::deque<Source> sources;
  // A few pasted scenes keep the opacity, which the examples do not show, from being forgotten.
  Curriculum curriculum = {.regions = {}, .scored = {}, .pasted = 0.1F};
  for (const ReadExample* example : examples) {
    const Source& scored = sources.emplace_back(example->input, example->truth);
    if (scored.subjects().empty()) continue;
    curriculum.scored.add(scored, example->weight);
    const Source& regions = sources.emplace_back(example->input.guide(), example->truth);
    if (!regions.subjects().empty()) curriculum.regions.add(regions, example->weight / 20);
  }
  if (steps == 0 || curriculum.scored.weight() == 0) return model;
  NetworkTrainer trainer(job, *model.network, curriculum,
                         {.steps = steps, .batch = 4, .learning_rate = 0.002F},
                         [](ModelContents& /*contents*/) {});
  learn::run_steps(trainer, {"labels", steps, {}, {}}, job);
  model.network = std::make_shared<LoadedNetwork>(trainer.network());
  return model;
}

}  // namespace mendfield::labels
