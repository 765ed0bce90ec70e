target_sources(mendfield PRIVATE classes.cpp dense_crf.cpp mean_field.cpp messages.cpp softmax.cpp)
