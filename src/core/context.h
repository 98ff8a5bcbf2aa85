// How the core runs: the instruction set, the threads, and a way to be stopped.
#ifndef KAUTOCOV_CORE_CONTEXT_H
#define KAUTOCOV_CORE_CONTEXT_H

#include <functional>

#include "simd.h"

namespace kautocov {

// Enough partial sums to keep the threads busy, where they are small.
constexpr Index kSlots = 16;

// Results never depend on the number of threads: callers cut work into tasks
// by the size of the problem alone, and add up slots in a fixed order.
class Context {
 public:
  // Calls body(0) .. body(count - 1), at once if it can. `body` does not throw.
  using Launch =
      std::function<void(int count, const std::function<void(int)>& body)>;
  // Called on the calling thread with the share of the work done. It may throw
  // to stop the work.
  using Poll = std::function<void(double done)>;
  using Task = std::function<void(Index task)>;
  using SlotTask = std::function<void(Index task, Index slot, int worker)>;

  Context(const Simd& simd, int threads, Launch launch, Poll poll);

  const Simd& simd() const { return *simd_; }
  int threads() const { return threads_; }

  // Runs every task, polling several times a second between tasks, so each
  // should be short. An exception from a task is rethrown here.
  void for_each(Index tasks, const Task& run) const;

  // The same, where task i belongs to slot i % slots. The tasks of a slot run
  // in order and never at once, so a slot can own an accumulator. `worker` is
  // below threads() and can own scratch space.
  void for_each_in_slots(Index tasks, Index slots, const SlotTask& run) const;

  void poll(double done) const;

  // For loops inside a task: one thread, and no polling.
  Context inner() const;
  // One thread unless `parallel`; it still polls.
  Context threaded_if(bool parallel) const;
  // For a part of the work, given as shares of it.
  Context span(double start, double share) const;
  // For step `step` of `steps`, so that progress covers its share.
  Context stage(Index step, Index steps) const;

 private:
  const Simd* simd_;
  int threads_;
  Launch launch_;
  Poll poll_;
  double start_ = 0;
  double share_ = 1;
};

// The number of blocks that cover `size` items.
constexpr Index block_count(Index size, Index block) {
  return (size + block - 1) / block;
}

}  // namespace kautocov

#endif
