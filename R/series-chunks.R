#' A series too large for memory
#'
#' Describes a series by a function that reads it piece by piece. It can be the
#' `x` of [kernel_autocov()], [kernel_acf()], [kernel_pca()], [kernel_koopman()],
#' [kernel_tica()], [kernel_vamp()], [kernel_bss()] and [kernel_cme()]. It can be the
#' `newdata` of `update()`, of `forecast()`, and of `predict()` for all but [kernel_cme()].
#' A list of such objects holds independent runs.
#'
#' @details
#' The pieces are consecutive, so pairs that straddle two of them count. They may
#' have any lengths, and any class of a single run (see [kautocov-series]) except
#' lists of objects. They must have the same columns. If they carry times, a hole
#' between two pieces is missing values, and an overlap is an error.
#'
#' A fit reads every piece at least twice: once for a sample, from which come the
#' bandwidths and the basis, and once to sum the moments. `read` must return the
#' same data each time. It runs under a random seed of its own for each piece, so
#' it may simulate. A process holds two pieces at a time, and pieces of about a
#' million values work well.
#'
#' A fit keeps `read` in place of the data, and has no `$scores`. `predict()`
#' computes them on request. For one piece as `newdata` they keep its class and times. For
#' all they are a plain matrix in the order of time, with a row of `NA` for each hole.
#'
#' @section Clusters:
#' Under a `future::plan()`, batches of pieces go to its workers, which need this
#' package and whatever `read` opens. They return samples and moments only. Each
#' uses the cores that `future::availableCores()` gives it, unless
#' `options(kautocov.threads)` is set. With no plan, the calling process does the
#' work. A piece that cannot be read, or a worker that dies, is an error that names
#' the pieces; there is no partial result.
#'
#' @param n A whole number: how many pieces there are, at most a million.
#' @param read A function of a whole number `i` from 1 to `n` that returns piece
#'   `i`.
#' @param ... Must be empty.
#' @return An object of class `kautocov_chunks`.
#' @seealso [update.kautocov_result()] for data that arrive later.
#' @examples
#' files <- replicate(4, tempfile())
#' pieces <- split(as.numeric(sunspot.month), cut(time(sunspot.month), 4))
#' for (i in 1:4) saveRDS(pieces[[i]], files[i])
#'
#' sunspots <- series_chunks(4, function(i) readRDS(files[i]))
#' kernel_autocov(sunspots, lag = c(1, 66, 132))
#' unlink(files)
#' @export
series_chunks <- function(n, read, ...) {
  check_no_dots(...)
  n <- check_count(if (!missing(n)) n, "n", max = 1e6)
  if (missing(read) || !is.function(read)) {
    reject_argument("read", "a function", if (!missing(read)) read)
  }
  # The seed follows set.seed() without drawing from its stream.
  state <- get0(".Random.seed", globalenv(), inherits = FALSE)
  seed <- sum(as.double(state) * seq_along(state), na.rm = TRUE) %% 1e9
  structure(list(n = n, read = read, seed = seed, kinds = RNGkind()), class = "kautocov_chunks")
}

#' @export
print.kautocov_chunks <- function(x, ...) {
  cat("A series in ", counted(x$n, "chunk"), "\n", sep = "")
  invisible(x)
}

# A list of series_chunks(), one for each run, or NULL if `x` is in memory. Each
# has a `cache` for source_grid().
chunk_sources <- function(x) {
  single <- inherits(x, "kautocov_chunks")
  if (single) x <- list(x)
  listed <- is.list(x) && !is.object(x) && length(x) > 0
  if (listed && inherits(x[[1]], "kautocov_chunks") &&
        all(vapply(x, inherits, NA, "kautocov_chunks"))) {
    sources <- lapply(unname(x), function(source) {
      source$cache <- new.env(parent = emptyenv())
      source
    })
    structure(sources, listed = !single)
  }
}

# `ids` has the `run` and the `piece` of each chunk.
chunk_names <- function(ids, sources) {
  if (length(sources) > 1) paste(ids$piece, "of run", ids$run) else ids$piece
}

chunk_label <- function(sources, run, piece) {
  paste("Chunk", chunk_names(list(run = run, piece = piece), sources))
}

chunk_data <- function(sources, run, piece) {
  source <- sources[[run]]
  with_own_seed(source$seed + 1e6 * (run %% 1000) + piece, kinds = source$kinds, {
    withCallingHandlers(source$read(piece), error = function(error) {
      fail("input", chunk_label(sources, run, piece), " could not be read.", parent = error)
    })
  })
}

# The grid of the first chunks of a run, which the others share.
source_grid <- function(sources, run) {
  cache <- sources[[run]]$cache
  if (is.null(cache$read)) {
    indices <- list()
    for (piece in seq_len(min(sources[[run]]$n, 64))) {
      part <- read_part(chunk_data(sources, run, piece), chunk_label(sources, run, piece))
      indices <- c(indices, list(part[["index"]]))
      if (sum(lengths(indices)) >= 64) break
    }
    cache$grid <- pooled_grid(indices, apart = FALSE)
    cache$read <- TRUE
  }
  cache$grid
}

# One chunk as a series, or NULL if it is empty.
read_chunk <- function(sources, run, piece, like = NULL) {
  label <- chunk_label(sources, run, piece)
  data <- chunk_data(sources, run, piece)
  dated <- is.data.frame(data) && any(vapply(data, is_time, NA))
  blank <- dated && all(empty_columns(flatten_columns(as.list(data))))
  if (blank || !is.null(data) && NROW(data) == 0) {
    return(NULL)
  }
  series <- as_series(
    data,
    like = like, label = label, chunk = TRUE, grid = source_grid(sources, run)
  )
  if (length(series$runs) > 1 || "object" %in% series$columns$kinds) {
    fail(
      "input", label, " is not a single run of numbers or categories.",
      hint = "For several runs, give a list with a `series_chunks()` for each."
    )
  }
  series
}

with_own_seed <- function(seed, code, kinds = NULL) {
  before <- get0(".Random.seed", globalenv(), inherits = FALSE)
  on.exit(if (is.null(before)) {
    rm(".Random.seed", envir = globalenv())
  } else {
    list2env(list(.Random.seed = before), globalenv())
  })
  set.seed(seed, kinds[1], kinds[2])
  code
}

# An input whose rows are not held has a series without values, and `stored`:
#   missing   the number of missing rows
#   start, end  the first time and the last, if there are times
#   sources   see chunk_sources(); NULL after update(), when the rows are gone
#   chunks    for each chunk its run, piece, offset, rows, checksum and digest
#   places    see observed_places()
#   sample    an input with an even sample of the points
#   extremes  a matrix of points in the tails
#   last      the last rows
is_stored <- function(input) !is.null(input$stored)

# Whether the rows are in memory or can be read.
has_rows <- function(input) !is_stored(input) || !is.null(input$stored$sources)

reject_unheld <- function(what) {
  fail(
    "input", what, " needs rows that are not in memory: the series came from ",
    "`series_chunks()`, or the fit from `update()`, which keeps no old rows.",
    hint = "Pass the rows as `newdata`, or fit a series that is in memory."
  )
}
