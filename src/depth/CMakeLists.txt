target_sources(mendfield PRIVATE complete_depth.cpp depth_map.cpp field_completion.cpp frame.cpp gated_completion.cpp level_scale.cpp
                                 registration.cpp wanted_pixels.cpp)
# Training.
target_sources(mendfield PRIVATE generated_scene.cpp train_field.cpp train_gated.cpp training_crop.cpp training_task.cpp)
