target_sources(mendfield PRIVATE
  depth_guide.cpp geodesic.cpp guide.cpp refine_labels.cpp refiner.cpp scores.cpp settings.cpp train_labels.cpp)
