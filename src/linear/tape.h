// The solver's work is hundreds of passes over small arrays, and a GPU takes longer to launch one than to run
// it. So there they are recorded on a tape, which one kernel plays, with barriers between the passes and with
// the loop of conjugate gradients inside. On the CPU each pass runs at once.
#pragma once

#include <span>
#include <vector>

#include "compute/pixels.h"
#include "core/function_ref.h"

namespace mendfield::linear {

/// What a pass reads of the passes before it.
enum class Reads {
  anywhere,
  /// Of those since the last that read anywhere, only what they wrote for its own (y, x). All have one size.
  own_place,
};

/// The place of a kernel in the list of tape_kernels.h, which defines this.
template <class Kernel>
int number_on_tape();

/// A kernel is a struct of arguments that is called with (y, x).
class Tape {
 public:
  /// It holds no state, so any threads may share it.
  static Tape& on_cpu();

  /// Drops whatever was recorded.
  void start(Device device);
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] bool records() const { return device_ != Device::cpu; }

  template <class Kernel>
  void run(Offset size, const Kernel& kernel, Reads reads = Reads::anywhere) {
    records() ? record(size, kernel, reads) : for_pixels_on_cpu(size, kernel);
  }

  /// *total = the sum of what the kernel returns, added in a fixed order.
  template <class Kernel>
  void sum(Offset size, const Kernel& kernel, double* total) {
    if (records()) return append({number_on_tape<Kernel>(), size, total}, Reads::anywhere, bytes_of(kernel));
    *total = parallel_sum(size.y, kRowsPerSum, [&](std::int64_t y, std::int64_t end) {
      double part = 0;
      for (; y < end; ++y) {
        float row = 0;
        for (int x = 0; x < size.x; ++x) row += kernel(static_cast<int>(y), x);
        part += row;
      }
      return part;
    });
  }

  /// For a GPU alone. `trailer` comes to lie right behind the kernel.
  template <class Kernel>
  void record(Offset size, const Kernel& kernel, Reads reads, std::span<const std::byte> trailer = {}) {
    append({number_on_tape<Kernel>(), size}, reads, bytes_of(kernel), trailer);
  }

  /// Repeats `body` until a kernel has set `*stopped`. Inside it, write `if (tape.leaves(stopped)) return;`
  /// once at most, to look at that flag on the way too.
  void repeat_until(const bool* stopped, FunctionRef<void()> body);
  [[nodiscard]] bool leaves(const bool* stopped);

  /// Queues what was recorded. Other kernels may read its results afterwards.
  void play();

  /// How a pass starts on the tape. Its kernel follows.
  struct Pass {
    /// Kernels are numbered from 0. A jump goes to `target` if its flag is set, or if it is clear.
    enum Jump { kJumpIfSet = -1, kJumpIfClear = -2 };
    /// A pass of few places runs on one block of threads, whose barrier is much cheaper.
    enum Barrier { kNone, kBlock, kAll };
    static constexpr int kMostPlacesForOneBlock = 2048;

    int kernel = 0;
    Offset size{};
    double* total = nullptr;
    const bool* flag = nullptr;
    int next = 0;  ///< In words from the tape's start, as is `target`.
    int target = 0;
    Barrier barrier = kAll;  ///< Before it.
    bool on_one_block = false;
  };
  using Word = std::uint64_t;

 private:
  static constexpr int kRowsPerSum = 16;

  template <class Kernel>
  static std::span<const std::byte> bytes_of(const Kernel& kernel) {
    static_assert(std::is_trivially_copyable_v<Kernel> && alignof(Kernel) <= alignof(Word));
    return std::as_bytes(std::span(&kernel, 1));
  }
  void append(Pass pass, Reads reads, std::span<const std::byte> kernel = {},
              std::span<const std::byte> trailer = {});

  Device device_ = Device::cpu;
  std::vector<Word> words_;
  Pass last_;
  int exit_ = -1;  // Where the jump that leaves the current loop lies.
  int most_places_ = 0;
  DeviceBuffer<Word> uploaded_;
};

/// Plays `length` words in one launch. No pass has more than `most_places`.
void play_on_gpu(Address<const Tape::Word> words, int length, int most_places);

}  // namespace mendfield::linear
