target_sources(mendfield PRIVATE check.cpp file.cpp job.cpp model.cpp model_format.cpp parallel.cpp random.cpp)
