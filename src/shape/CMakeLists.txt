target_sources(mendfield PRIVATE
  bit_kernels.cpp blend.cpp dictionary.cpp exemplars.cpp fill_holes.cpp hole.cpp mask_set.cpp multiply.cpp
  network.cpp network_pass.cpp network_training.cpp patch_index.cpp potentials.cpp shape.cpp shape_model.cpp
  train_shapes.cpp training_holes.cpp)
