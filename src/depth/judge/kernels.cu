// The judge's kernels on the GPU.
#include "compute/launch.h"
#include "depth/judge/kernels.h"

namespace mendfield::depth::judging {

template <class Body>
struct AtIndex {
  MENDFIELD_KERNEL void operator()(unsigned i) const {
    body(static_cast<int>(i / width), static_cast<int>(i % width));
  }

  Body body;
  unsigned width;
};

void run_on_gpu(const Kernel& kernel, Offset size) {
  const auto width = static_cast<unsigned>(size.x);
  std::visit(
      [&]<class Body>(const Body& body) {
        launch(width * size.y, AtIndex<Body>{body, width});
      },
      kernel);
}

}  // namespace mendfield::depth::judging
