// Stands in for tape.cu in a build without a GPU back end.
#include "linear/tape.h"

namespace mendfield::linear {

void play_on_gpu(Address<const Tape::Word> /*words*/, int /*length*/, int /*most_places*/) {
  require_device(Device::cuda);
}

}  // namespace mendfield::linear
