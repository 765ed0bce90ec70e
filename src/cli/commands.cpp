#include "cli/commands.h"

#include "preview/label_previews.h"
#include "preview/previews.h"

namespace mendfield::cli {

void declare_commands(Command& program) {
  add_depth_command(program);
  add_image_command(program);
  add_shape_command(program);
  add_labels_command(program);
  add_masks_command(program);
  Command train = program.add_command("train", "Learn a model from folders of examples");
  add_train_field_command(train);
  add_train_gated_command(train);
  add_train_risk_command(train);
  add_train_shapes_command(train);
  add_train_labels_command(train);
  add_train_masks_command(train);
  add_sample_command(program);
  add_inspect_command(program);
  add_evaluate_command(program);
}

io::Picture draw_model(const Model& model) {
  if (model.kind() == "field") return preview::preview_experts(experts_of(model));
  if (model.kind() == "shapes") return preview::preview_dictionary(dictionary_of(model));
  if (model.kind() == "labels") return preview::preview_kernels(label_settings_of(model));
  return preview::preview_arrays(model);
}

}  // namespace mendfield::cli
