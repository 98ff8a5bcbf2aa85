# How one case is measured. Each side runs in a fresh process, with two threads.

# `data` is R code that makes `x`, and `ours` and `peer` are R code that uses it. A
# peer may instead be python(). `target` is the least ratio of the times.
bench_case <- function(name, data, ours, peer = NULL, against = "", packages = NULL,
                       target = "") {
  list(
    name = name, data = substitute(data), ours = substitute(ours),
    peer = substitute(peer), against = against, packages = packages, target = target
  )
}

# The seconds and megabytes of `code`.
measure <- function(data, code, packages = NULL) {
  if (is.null(code)) {
    return(c(NA, NA))
  }
  threads <- c(OMP_NUM_THREADS = "2", OPENBLAS_NUM_THREADS = "2")
  if (identical(code[[1]], quote(python))) {
    return(measure_python(data, eval(code[[2]]), eval(code[[3]]), threads))
  }
  callr::r(measure_r, list(data, code, packages), env = threads)
}

measure_r <- function(data, code, packages) {
  library(kautocov)
  for (package in packages) loadNamespace(package)
  options(kautocov.threads = 2)
  set.seed(1)
  scope <- new.env()
  scope$x <- eval(data, scope)
  # Linux reports the peak, and can reset it.
  megabytes <- function(field) {
    if (!file.exists("/proc/self/status")) {
      return(NA)
    }
    line <- grep(field, readLines("/proc/self/status"), value = TRUE)
    as.numeric(gsub("\\D", "", line)) / 1024
  }
  gc()
  if (file.exists("/proc/self/clear_refs")) writeLines("5", "/proc/self/clear_refs")
  before <- megabytes("VmRSS")
  run <- function() {
    start <- Sys.time()
    eval(code, scope)
    as.numeric(Sys.time() - start, units = "secs")
  }
  times <- run()
  peak <- megabytes("VmHWM") - before
  while (sum(times) < 1.5 && length(times) < 50) times <- c(times, run())
  c(min(times), peak)
}

# `imports` and `code` are lines of Python; `x` is a matrix with a row per time.
measure_python <- function(data, imports, code, threads) {
  python <- Sys.getenv("KAUTOCOV_PYTHON")
  if (!nzchar(python)) {
    return(c(NA, NA))
  }
  set.seed(1)
  x <- as.matrix(eval(data, new.env()))
  files <- tempfile(c("data", "script"))
  on.exit(unlink(files))
  writeBin(as.double(t(x)), files[1])
  writeLines(c(
    "import resource, sys, time, numpy", imports,
    sprintf("x = numpy.fromfile(sys.argv[1]).reshape(-1, %d)", ncol(x)),
    "peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024",
    "def run():", "    start = time.perf_counter()", paste0("    ", code),
    "    return time.perf_counter() - start",
    "before = peak()", "times = [run()]", "used = peak() - before",
    "while sum(times) < 1.5 and len(times) < 50: times.append(run())",
    "print(min(times), used)"
  ), files[2])
  output <- system2(
    python, shQuote(rev(files)),
    stdout = TRUE, env = paste0(names(threads), "=", threads)
  )
  scan(text = output[length(output)], quiet = TRUE)
}
