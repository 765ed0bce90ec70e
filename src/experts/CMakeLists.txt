target_sources(mendfield PRIVATE first_guess.cpp optimiser.cpp training_loop.cpp)
# The gated field.
target_sources(mendfield PRIVATE dense_layer.cpp gate.cpp gate_features.cpp gate_pixels.cpp gated_energy.cpp
                                 gated_field.cpp gated_gradient.cpp gated_inference.cpp gated_scene.cpp
                                 surroundings.cpp)
# The Field of Experts.
target_sources(mendfield PRIVATE contrastive_divergence.cpp expert_field.cpp expert_kernels.cpp field_inference.cpp
                                 field_posterior.cpp field_prior.cpp)
