mendfield_test(core job_test.cpp model_test.cpp system_test.cpp)
