target_sources(mendfield PRIVATE evaluate.cpp)
