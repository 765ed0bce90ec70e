#include "compute/gpu.h"
#include "core/check.h"

namespace mendfield::inline compute::gpu {

void require_usable() {
  refuse("device is cuda, and this build has no CUDA support; build it with -DMENDFIELD_CUDA=ON");
}

int count() { return 0; }
int current_index() { return 0; }
void select(int /*index*/) noexcept {}
void require_readable(std::string_view /*name*/, const void* /*memory*/) { require_usable(); }

void* allocate(std::size_t /*bytes*/) {
  require_usable();
  return nullptr;
}

void release(void* /*memory*/) noexcept {}
void release_unused() {}
void zero(void* /*memory*/, std::size_t /*bytes*/) { require_usable(); }

void copy(Device /*from_device*/, const void* /*from*/, Device /*to_device*/, void* /*to*/,
          std::size_t /*bytes*/) {
  require_usable();
}

void finish(void* /*stream*/) { require_usable(); }

}  // namespace mendfield::inline compute::gpu
