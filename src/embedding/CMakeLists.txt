target_sources(mendfield PRIVATE embed.cpp isomap.cpp landmark_map.cpp shortest_paths.cpp)
