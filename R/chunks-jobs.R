# Runs jobs on chunks: in this process, or under the user's future::plan().

# A plan can only have been set if the future package is loaded.
worker_count <- function() {
  planned <- isNamespaceLoaded("future") && !inherits(future::plan(), "sequential")
  if (planned) future::nbrOfWorkers() else 0
}

# Splits `count` items into consecutive batches, `each` for a worker.
batch_numbers <- function(count, each) {
  batches <- max(1, min(count, each * worker_count()))
  ceiling(seq_len(count) * batches / count)
}

# work(job, sources, ..., progress) for each job, whose `ids` name its chunks.
run_jobs <- function(jobs, work, sources, ...) {
  jobs <- unname(jobs)
  progress <- engine_context()$progress
  workers <- worker_count()
  if (workers == 0) {
    return(lapply(jobs, work, sources, ..., progress = progress))
  }
  arguments <- list(sources, ...)
  needs <- closure_needs(arguments)
  results <- vector("list", length(jobs))
  running <- list()
  started <- 0
  watch <- function(i, code) {
    withCallingHandlers(code, FutureError = function(error) {
      names <- chunk_names(jobs[[i]]$ids, sources)
      fail(
        "worker", "The worker for ", if (length(names) > 1) "chunks " else "chunk ",
        enumerate(names, most = 20), " died or could not be reached.",
        hint = "Call `future::plan()` again for new workers.",
        parent = error
      )
    })
  }
  while (started < length(jobs) || length(running) > 0) {
    while (started < length(jobs) && length(running) < workers) {
      started <- started + 1
      # The call holds its arguments, so only the user's functions need globals.
      call <- as.call(list(
        work_remotely, work, c(jobs[started], arguments), getOption("kautocov.threads")
      ))
      running[[as.character(started)]] <- watch(started, start_job(call, needs))
    }
    for (key in names(running)) {
      i <- as.integer(key)
      if (!watch(i, future::resolved(running[[key]]))) next
      results[i] <- list(watch(i, future::value(running[[key]])))
      running[[key]] <- NULL
    }
    progress((started - length(running)) / length(jobs))
    if (length(running) >= min(workers, 1 + length(jobs) - started)) Sys.sleep(0.005)
  }
  results
}

start_job <- function(call, needs) {
  withCallingHandlers(
    future::future(
      call,
      envir = baseenv(), substitute = FALSE, globals = needs$globals,
      packages = needs$packages, seed = NULL
    ),
    simpleError = function(error) {
      fail("worker", "`read` could not be sent to the workers.", parent = error)
    }
  )
}

work_remotely <- function(work, arguments, threads) {
  old <- options(kautocov.threads = threads %||% unname(future::availableCores()))
  on.exit(options(old))
  do.call(work, c(arguments, progress = function(done) NULL))
}

# The globals and the packages that the user's functions within `x` refer to.
closure_needs <- function(x) {
  functions <- rapply(list(x), list, "function", how = "unlist")
  home <- topenv(environment(closure_needs))
  own <- vapply(functions, function(fun) identical(environment(fun), home), NA)
  found <- lapply(unique(functions[!own]), function(fun) {
    future::getGlobalsAndPackages(quote(.fun), list2env(list(.fun = fun)), maxSize = Inf)
  })
  globals <- do.call(c, lapply(found, function(needs) unclass(needs$globals)[]))
  # A local variable travels with its function, and must not hide a global of its name.
  global <- vapply(seq_along(globals), function(i) {
    identical(globals[[i]], get0(names(globals)[i], globalenv()))
  }, NA)
  globals <- globals[global]
  list(
    globals = globals[!duplicated(names(globals))] %||% list(),
    packages = unique(unlist(lapply(found, `[[`, "packages")))
  )
}
