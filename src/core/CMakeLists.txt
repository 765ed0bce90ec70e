target_sources(mendfield PRIVATE buffer.cpp check.cpp file.cpp job.cpp model.cpp model_format.cpp parallel.cpp photo.cpp random.cpp)
