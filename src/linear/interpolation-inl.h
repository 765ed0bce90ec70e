// The weights of the multigrid's interpolation, written in Lanes for every device. kernels.cpp and tape.cu
// include this.

/// Only couplings that pull a pixel towards its neighbour shape the interpolation.
MENDFIELD_KERNEL Lanes pull(const float& coupling) { return max(load_lanes(coupling), 0.0F); }

MENDFIELD_KERNEL void interpolate(const EdgeWeights& kernel, int i) {
  const Neighbourhood& pixel = kernel.pixel;
  const int along = kernel.horizontal ? 1 : 3;
  const int across = kernel.horizontal ? 3 : 1;
  // Collapse the stencil onto the line through the two coarse pixels. Fixed neighbours act as ground.
  Lanes total = pull(pixel.ground[i]) + kTiny;
  MENDFIELD_UNROLL
  for (int side = -1; side <= 1; side += 2) {
    const int k = 4 + side * across;
    total += pull(pixel.couplings[k][i]) * (1.0F - load_lanes(pixel.free[k][i]));
  }
  Lanes sides[2] = {0.0F, 0.0F};
  MENDFIELD_UNROLL
  for (int side = 0; side < 2; ++side) {
    const int coarse = 4 + (2 * side - 1) * along;
    MENDFIELD_UNROLL
    for (int shift = -1; shift <= 1; ++shift) {
      const int k = coarse + shift * across;
      const Lanes coupling = pull(pixel.couplings[k][i]);
      const Lanes free = load_lanes(pixel.free[k][i]);
      // A corner leads to the coarse pixel only if no edge runs between the two.
      const Lanes path = free * (shift == 0 ? coupling : min(coupling, 2.0F * pull(kernel.onward[k][i])));
      total += mad(coupling, 1.0F - free, path);
      sides[side] += path;
    }
    sides[side] = sides[side] * load_lanes(pixel.free[coarse][i]);
  }
  const Lanes share = load_lanes(pixel.free[4][i]) / total;
  store_lanes(sides[0] * share, kernel.out[0][i]);
  store_lanes(sides[1] * share, kernel.out[1][i]);
}

MENDFIELD_KERNEL void interpolate(const CentreWeights& kernel, int i) {
  const Neighbourhood& pixel = kernel.pixel;
  Lanes couplings[9];
  Lanes total = kTiny;
  MENDFIELD_UNROLL
  for (int k = 0; k < 9; ++k) {
    couplings[k] = pull((k == 4 ? pixel.ground : pixel.couplings[k])[i]);
    total += couplings[k];
  }
  const Lanes share = load_lanes(pixel.free[4][i]) / total;
  Lanes sums[4];
  MENDFIELD_UNROLL
  for (int corner = 0; corner < 4; ++corner) {
    const int row = corner / 2 * 6;
    const int column = corner % 2 * 2;
    sums[corner] = couplings[row + column] * load_lanes(pixel.free[row + column][i]);
    sums[corner] = mad(couplings[row + 1], load_lanes(kernel.from_row[corner][i]), sums[corner]);
    sums[corner] = mad(couplings[3 + column], load_lanes(kernel.from_column[corner][i]), sums[corner]);
  }
  MENDFIELD_UNROLL
  for (int corner = 0; corner < 4; ++corner) store_lanes(sums[corner] * share, kernel.out[corner][i]);
}
