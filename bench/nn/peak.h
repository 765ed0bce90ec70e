#pragma once

namespace mendfield::bench {

/// The multiply-adds in a second of CPU time that one core makes in its widest vectors, with no loads.
double peak_multiply_adds();

}  // namespace mendfield::bench
