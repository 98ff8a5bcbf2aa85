// Hands RcppParallel's threads, R's interrupts and the progress bar to the
// core.
#include <chrono>
#include <memory>
#include <string>

#include "bind.h"
#include "rcpp_parallel.h"

namespace kautocov {
namespace {

// Exactly one item per thread, so that every back end obeys the thread count.
class Workers : public RcppParallel::Worker {
 public:
  explicit Workers(const std::function<void(int)>& body) : body_(body) {}

  void operator()(std::size_t begin, std::size_t end) override {
    for (std::size_t i = begin; i < end; ++i) body_(static_cast<int>(i));
  }

 private:
  const std::function<void(int)>& body_;
};

void launch(int count, const std::function<void(int)>& body) {
  Workers workers(body);
  RcppParallel::parallelFor(0, count, workers, 1, count);
}

// Calls R ten times a second at most. An interrupt unwinds as an exception.
class Poller {
 public:
  explicit Poller(const Rcpp::Function& progress) : progress_(progress) {}

  void poll(double done) {
    const Clock::time_point now = Clock::now();
    if (now - last_ < std::chrono::milliseconds(100)) return;
    last_ = now;
    Rcpp::unwindProtect([]() {
      R_CheckUserInterrupt();
      return R_NilValue;
    });
    progress_(done);
  }

 private:
  using Clock = std::chrono::steady_clock;
  Rcpp::Function progress_;
  Clock::time_point last_ = Clock::now();
};

}  // namespace

Context as_context(const Rcpp::List& context) {
  const auto poller =
      std::make_shared<Poller>(Rcpp::as<Rcpp::Function>(context["progress"]));
  return {*available_paths().at(Rcpp::as<int>(context["path"]) - 1),
          Rcpp::as<int>(context["threads"]), launch,
          [poller](double done) { poller->poll(done); }};
}

}  // namespace kautocov

// [[Rcpp::export(rng = false)]]
std::vector<std::string> cpp_paths() {
  std::vector<std::string> names;
  for (const kautocov::Simd* path : kautocov::available_paths()) {
    names.emplace_back(path->name);
  }
  return names;
}
