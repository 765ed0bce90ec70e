// Fills a depth map through an installed mendfield: fill DEPTH COLOR OUTPUT.
#include <mendfield/depth.h>
#include <mendfield/io.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const mendfield::Array depth = mendfield::read_depth(argv[1]);
  const mendfield::DepthResult result = mendfield::complete_depth(depth, mendfield::read_photo(argv[2]));
  mendfield::write_depth(argv[3], result.depth, {.source = depth});
  std::cout << "filled " << result.summary.figure("filled_pixels").value() << " pixels\n";
}
