// scripts/test-cuda checks that nvcc refuses this file once READ_ON_HOST is defined.
#include "compute/address.h"

__global__ void copy_first(mendfield::Address<float> values) { values[1] = values[0]; }

#ifdef READ_ON_HOST
float first(mendfield::Address<float> values) { return values[0]; }
#endif
