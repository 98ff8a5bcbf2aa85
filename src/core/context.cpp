#include "context.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <numeric>
#include <utility>
#include <vector>

namespace kautocov {

Context::Context(const Simd& simd, int threads, Launch launch, Poll poll)
    : simd_(&simd),
      threads_(threads),
      launch_(std::move(launch)),
      poll_(std::move(poll)) {}

void Context::poll(double done) const {
  if (poll_) poll_(start_ + share_ * done);
}

Context Context::inner() const { return {*simd_, 1, nullptr, nullptr}; }

Context Context::threaded_if(bool parallel) const {
  Context result = *this;
  if (!parallel) result.threads_ = 1;
  return result;
}

Context Context::span(double start, double share) const {
  Context result = *this;
  result.start_ += share_ * start;
  result.share_ *= share;
  return result;
}

Context Context::stage(Index step, Index steps) const {
  const double share = 1 / static_cast<double>(steps);
  return span(share * static_cast<double>(step), share);
}

void Context::for_each(Index tasks, const Task& run) const {
  for_each_in_slots(tasks, tasks, [&](Index task, Index, int) { run(task); });
}

void Context::for_each_in_slots(Index tasks, Index slots,
                                const SlotTask& run) const {
  const auto share = [&](Index done) {
    return static_cast<double>(done) / static_cast<double>(tasks);
  };
  slots = std::min(slots, tasks);
  const int workers = static_cast<int>(std::min<Index>(threads_, slots));
  if (workers <= 1) {
    Index done = 0;
    for (Index slot = 0; slot < slots; ++slot) {
      for (Index task = slot; task < tasks; task += slots) {
        run(task, slot, 0);
        poll(share(++done));
      }
    }
    return;
  }

  // Workers stop taking tasks at a deadline, which hands control back for a
  // poll. A slot resumes at its next task.
  using Clock = std::chrono::steady_clock;
  std::vector<Index> next(slots);
  std::iota(next.begin(), next.end(), 0);
  std::vector<std::exception_ptr> errors(workers);
  std::atomic<Index> done{0};
  Index first = 0;
  while (done < tasks) {
    while (next[first] >= tasks) ++first;
    std::atomic<Index> cursor{first};
    const Clock::time_point deadline =
        Clock::now() + std::chrono::milliseconds(200);
    launch_(workers, [&](int worker) {
      try {
        for (Index slot = cursor++; slot < slots; slot = cursor++) {
          while (next[slot] < tasks) {
            run(next[slot], slot, worker);
            next[slot] += slots;
            ++done;
            if (Clock::now() > deadline) return;
          }
        }
      } catch (...) {
        errors[worker] = std::current_exception();
      }
    });
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
    poll(share(done));
  }
}

}  // namespace kautocov
