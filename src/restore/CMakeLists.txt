target_sources(mendfield PRIVATE restore_image.cpp)
