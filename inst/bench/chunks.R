# A series of 1e8 points in files: time and peak memory beside the same work in
# memory, and the gain from a second single-threaded worker.
#
#   Rscript chunks.R [number of chunks of 1e6 points]
count <- as.integer(c(commandArgs(trailingOnly = TRUE), 100)[1])
files <- tempfile(as.character(seq_len(count)))
set.seed(1)
last <- 0
for (file in files) {
  piece <- as.numeric(stats::filter(rnorm(1e6), 0.9, "recursive", init = last))
  last <- piece[1e6]
  saveRDS(piece, file, compress = FALSE)
}

# Seconds, the peak megabytes of the whole process, and the seconds to load the series.
run <- function(call, files, in_memory = FALSE, workers = 0) {
  callr::r(function(call, files, in_memory, workers) {
    library(kautocov)
    options(kautocov.threads = if (workers > 0) 1 else 2)
    x <- series_chunks(length(files), function(i) readRDS(files[i]))
    loading <- system.time(if (in_memory) x <- unlist(lapply(files, readRDS)))[[3]]
    if (workers > 0) {
      future::plan(future::cluster, workers = parallel::makePSOCKcluster(workers))
      kernel_autocov(series_chunks(2, function(i) rnorm(9)))
    }
    seconds <- system.time(eval(call, list(x = x)))[[3]]
    peak <- grep("VmHWM", readLines("/proc/self/status"), value = TRUE)
    c(seconds, as.numeric(gsub("\\D", "", peak)) / 1024, loading)
  }, list(call, files, in_memory, workers))
}

for (call in alist(kernel_acf(x, 40), kernel_koopman(x))) {
  chunked <- run(call, files)
  held <- run(call, files, in_memory = TRUE)
  cat(sprintf(
    "%-18s in chunks %5.1f s, %4.0f MB; in memory %5.1f s, %4.0f MB, after %.1f s to load\n",
    deparse(call), chunked[1], chunked[2], held[1], held[2], held[3]
  ))
}
seconds <- vapply(1:2, function(workers) {
  run(quote(kernel_acf(x, 40)), utils::head(files, 40), workers = workers)[1]
}, 0)
cat(sprintf(
  "one worker %.1f s, two workers %.1f s: %.2f times as fast\n",
  seconds[1], seconds[2], seconds[1] / seconds[2]
))
unlink(files)
