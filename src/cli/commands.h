// Every command of the program. Each is defined in a file of its own.
#pragma once

#include "cli/command.h"
#include "io/picture.h"
#include "mendfield/model.h"

namespace mendfield::cli {

void declare_commands(Command& program);

/// What `inspect` draws for a model of this kind.
io::Picture draw_model(const Model& model);

void add_depth_command(Command& program);
void add_image_command(Command& program);
void add_shape_command(Command& program);
void add_labels_command(Command& program);
void add_masks_command(Command& program);
void add_train_field_command(Command& train);
void add_train_gated_command(Command& train);
void add_train_risk_command(Command& train);
void add_train_shapes_command(Command& train);
void add_train_labels_command(Command& train);
void add_train_masks_command(Command& train);
void add_sample_command(Command& program);
void add_inspect_command(Command& program);
void add_evaluate_command(Command& program);

}  // namespace mendfield::cli
