#' The engine's instruction set and threads
#'
#' Reports how computations will run in this R process.
#'
#' @section Method:
#' A pivoted Cholesky factorisation picks \eqn{r} observations whose feature
#' vectors nearly span all the others. One pass over the series then sums
#' \eqn{r \times r} lagged moments, through block Fourier transforms when there
#' are many lags. The part of each observation that the basis misses is known
#' exactly, which certifies the error. Where no small basis will do and the
#' series has at most 20,000 points (60,000 with up to three columns),
#' Hilbert-Schmidt norms come from an exact sweep
#' over the Gram matrix, which is never stored.
#'
#' Under the distance and Laplace kernels, one column of up to 5 million points has
#' exact norms in time \eqn{n \log n}.
#'
#' The inner loops are compiled for AVX-512, for AVX2 and for any processor, and
#' the best one is chosen at run time. They use neither the BLAS nor special
#' compiler flags. Windows and processors other than x86-64 take the portable
#' path. Paths agree to round-off, and the number of threads changes no bit of
#' a result.
#'
#' Work that lasts over two seconds shows a progress bar and can be interrupted.
#'
#' @section Options:
#' * `kautocov.threads`: a whole number. The default is every available core,
#'   but two under `R CMD check`. A forked process, as in
#'   [parallel::mclapply()], uses one.
#' * `kautocov.path`: one of the `available` paths, in place of the best.
#'
#' @section Limits:
#' A request past one of these is refused at once. Limits of a single function are
#' on its own page.
#'
#' | What | Limit |
#' |---|---|
#' | Memory for operators, features or a Gram matrix | 4 GiB |
#' | `rank` | 5,000 |
#' | `delays` | 1,000 |
#' | Columns times `delays` | 100,000 |
#' | `lag.max` | 100,000 |
#' | Points for exact norms, which take quadratic time | 500,000 |
#' | Points for exact operators, which may have full rank | 23,170 |
#'
#' The last two do not apply to the linear kernel, nor to the delta kernel on
#' one factor, where a small exact basis is known. A fit whose `$scores` would
#' exceed the memory limit has none; `predict()` gives them for part of the series.
#'
#' @return A list: `path`, the instruction set in use; `available`, those that
#'   this processor can run, best first; and `threads`.
#' @examples
#' kautocov_engine()
#' @export
kautocov_engine <- function() {
  list(
    path = engine_state$paths[engine_path()],
    available = engine_state$paths,
    threads = engine_threads()
  )
}

engine_state <- new.env(parent = emptyenv())

.onLoad <- function(libname, pkgname) {
  engine_state$process <- Sys.getpid()
  engine_state$paths <- cpp_paths()
  checking <- nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_"))
  engine_state$cores <- min(defaultNumThreads(), if (checking) 2L)
}

engine_threads <- function() {
  threads <- getOption("kautocov.threads") %||% engine_state$cores
  threads <- check_count(threads, "options(kautocov.threads)", max = 1024)
  # The thread pool does not survive a fork.
  if (Sys.getpid() == engine_state$process) threads else 1L
}

engine_path <- function() {
  paths <- engine_state$paths
  wanted <- getOption("kautocov.path") %||% paths[1]
  match(check_choice(wanted, "options(kautocov.path)", paths), paths)
}

# What each C++ entry point needs in order to run. Its progress bar ends with
# the function that called this one.
engine_context <- function(frame = parent.frame()) {
  force(frame)
  started <- proc.time()[[3]]
  bar <- NULL
  progress <- function(done) {
    if (proc.time()[[3]] - started < 2) {
      return()
    }
    first <- is.null(bar)
    if (first) {
      bar <<- cli::cli_progress_bar(
        "kautocov",
        total = 1000, current = FALSE, auto_terminate = FALSE, .envir = frame
      )
    }
    cli::cli_progress_update(
      set = floor(1000 * done), id = bar, force = first, .envir = frame
    )
  }
  list(threads = engine_threads(), path = engine_path(), progress = progress)
}

# One side of the pairs, as C++ takes it.
engine_side <- function(input, basis = NULL) {
  list(input = input, spec = kernel_spec(input, basis$origin), basis = basis)
}

# Calls an entry point that evaluates kernels, adding the context.
run_engine <- function(entry, ...) {
  context <- engine_context()
  withCallingHandlers(
    entry(..., context),
    `kautocov::IndefiniteKernel` = function(error) reject_indefinite(),
    `kautocov::RowsNotHeld` = function(error) reject_unheld("This")
  )
}

# a %*% b and crossprod(a, b) for double matrices, fast under any BLAS.
fast_product <- function(a, b) cpp_multiply(a, b, FALSE, engine_context())

fast_crossprod <- function(a, b = a) cpp_multiply(a, b, TRUE, engine_context())
