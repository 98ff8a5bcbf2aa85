# The first pass over a series in chunks, which finds its columns, the place of
# each chunk and a sample of its points.

sample_size_chunks <- 16384

# The input of a series in chunks. With `like`, an input, it has that one's columns
# and resolved kernel.
chunked_input <- function(sources, kernel, delays, name, like = NULL) {
  if (!is.null(kernel)) check_kernel(kernel)
  counts <- vapply(sources, `[[`, 0L, "n")
  ids <- data.frame(run = rep(seq_along(sources), counts), piece = sequence(counts))
  jobs <- lapply(split(ids, batch_numbers(nrow(ids), 4)), function(ids) list(ids = ids))
  survey <- function(like) {
    do.call(c, run_jobs(
      jobs, survey_chunks, sources,
      kernel = kernel, delays = delays, like = like,
      size = max(2, ceiling(2 * sample_size_chunks / nrow(ids)))
    ))
  }
  surveys <- survey(like$series)
  kept <- if (is.null(like)) filled_columns(surveys[lengths(surveys) > 0])
  if (!is.null(kept)) surveys <- survey(list(columns = kept))
  filled <- lengths(surveys) > 0
  if (!any(filled)) fail("input", code(name), " has no observations.")
  surveys <- surveys[filled]
  ids <- ids[filled, ]
  # See end_times().
  for (i in which(duplicated(ids$run))) if (anyNA(surveys[[i]]$times)) surveys[[i]]$times <- NULL
  field <- function(name) lapply(surveys, `[[`, name)
  labels <- paste("Chunk", chunk_names(ids, sources))
  encoded <- encode_columns(surveys, code(name), like$series$columns, labels)
  clock <- piece_clock(field("clock"), labels)
  chunks <- cbind(ids, rows = unlist(field("rows")), checksum = unlist(field("checksum")))
  chunks$digest <- unlist(field("digest"))
  holes <- holes_before(surveys, ids$run, labels)
  chunks$offset <- cumsum(chunks$rows + holes) - chunks$rows
  if (!is.null(clock$holes)) clock$holes <- clock$holes + sum(holes)

  series <- unheld_series(
    list(columns = encoded$columns, form = surveys[[1]]$form, clock = clock),
    as.vector(rowsum(chunks$rows + holes, ids$run)), encoded$ranges,
    field("grid")[!duplicated(ids$run)], isTRUE(attr(sources, "listed"))
  )
  missing <- sum(unlist(field("missing")), holes)
  weights <- unlist(field("weights"))
  # Delay vectors that straddle two chunks are taken to be complete.
  straddling <- (delays - 1) * (nrow(ids) - length(series$runs))
  input <- list(
    series = series, delays = delays, missing = integer(),
    points = min(sum(unlist(field("points"))) + straddling, sum(series$runs) - missing),
    stored = list(
      missing = missing, start = surveys[[1]]$times[1],
      end = surveys[[length(surveys)]]$times[2],
      sources = sources, chunks = chunks,
      places = observed_places(unlist(Map(`+`, field("ends"), chunks$offset)), weights)
    )
  )
  input <- add_sample(input, encoded$values, weights, kernel, name, like)
  # With these, update() can do without the files.
  input$stored$last <- last_rows(input, min(256, 2^16 %/% ncol(encoded$values)))
  input
}

# Spreadsheets leave empty columns behind. If some named ones are empty in every chunk, this
# describes the others.
filled_columns <- function(surveys) {
  tables <- lapply(surveys, `[[`, "data")
  filled <- unique(unlist(lapply(tables, function(table) names(table)[!empty_columns(table)])))
  extra <- setdiff(unlist(lapply(tables, names)), filled)
  complete <- Filter(function(table) all(filled %in% names(table)), tables)
  if (length(filled) > 0 && length(extra) > 0 && length(complete) > 0) {
    parts <- lapply(complete, function(table) list(data = table[names(table) %in% filled]))
    encode_columns(parts, "`x`", NULL, rep("A chunk", length(parts)))$columns
  }
}

# The rows before which lie 1,025 equal shares of the points, from a weighted sample of `rows`.
observed_places <- function(rows, weights) {
  sampled <- weights > 0
  if (sum(sampled) > 1) {
    before <- cumsum(weights[sampled]) - weights[sampled] / 2
    stats::approx(before / sum(weights), rows[sampled] - 1, 0:1024 / 1024, rule = 2)$y
  }
}

# A series without its values: `like` gives its columns, form and clock.
unheld_series <- function(like, runs, ranges, grids, listed = FALSE) {
  series <- bare_series(matrix(0, 0, length(like$columns$kinds)), integer(), like)
  series$runs <- runs
  series$ranges <- ranges
  series$grids <- grids
  series$layouts[[1]]$rows <- sum(runs)
  if (listed || length(runs) > 1) {
    series$listed <- TRUE
    series$layouts[[1]]$split <- runs
  }
  series
}

# On a worker. The `data` of a chunk are stretches of `delays` rows: an even sample,
# and then the extremes of each column, whose weight is 0.
survey_chunks <- function(job, sources, kernel, delays, like, size, progress) {
  lapply(seq_len(nrow(job$ids)), function(i) {
    progress((i - 1) / nrow(job$ids))
    series <- read_chunk(sources, job$ids$run[i], job$ids$piece[i], like)
    if (is.null(series)) {
      return(NULL)
    }
    rows <- nrow(series$values)
    # Only a kernel that names its columns can ignore some.
    named <- !is.null(kernel) && names_columns(kernel) &&
      all(used_columns(kernel, series) %in% seq_len(ncol(series$values)))
    input <- new_input(series, if (named) kernel else delta_kernel(), delays)
    even <- cpp_spread_rows(input, max(size, min(1024, rows %/% 2000)))
    ends <- c(even, unique(as.vector(series$ranges[4:5, ])))
    taken <- as.vector(outer((1 - delays):0, ends, "+"))
    values <- series$values[replace(taken, taken < 1, NA), , drop = FALSE]
    data <- lapply(seq_len(ncol(values)), function(j) {
      decode_column(values[, j], series$columns, j)
    })
    list(
      data = stats::setNames(data, series$columns$names),
      weights = (seq_along(ends) <= length(even)) * input$points / max(1, length(even)),
      ends = ends, rows = rows, missing = length(input$missing), points = input$points,
      checksum = chunk_checksum(series), digest = chunk_digest(series), form = series$form,
      clock = if (is_timed(series)) series$clock, grid = series$grids[[1]],
      times = end_times(series)
    )
  })
}

# These two change if a chunk does, and not with the order of its columns or its levels. The
# first sees the extremes and the gaps, and the second a sample of the rows.
chunk_checksum <- function(series) {
  rows <- nrow(series$values)
  numeric <- series$columns$kinds == "numeric" & series$ranges[3, ] < rows
  sum(rows, series$ranges[3, ], sort(series$ranges[c(1, 2, 4, 5), numeric]))
}

chunk_digest <- function(series) {
  ranges <- series$ranges
  rows <- scattered(min(nrow(series$values), 1024), nrow(series$values))
  sum(vapply(which(ranges[1, ] < ranges[2, ]), function(j) {
    values <- series$values[rows, j]
    scaled <- if (series$columns$kinds[j] == "numeric") {
      (values / 2 - ranges[1, j] / 2) / (ranges[2, j] / 2 - ranges[1, j] / 2)
    } else {
      match(values, values) / length(rows)
    }
    sum(scaled * (2 + sin(rows)), na.rm = TRUE)
  }, 0))
}

is_unchanged <- function(series, chunk) {
  now <- list(checksum = chunk_checksum(series), digest = chunk_digest(series))
  known <- intersect(names(now), names(chunk))
  isTRUE(all.equal(now[known], as.list(chunk[known]), tolerance = 1e-13))
}

# The number of missing rows between each chunk and the one before it.
holes_before <- function(surveys, runs, labels) {
  timed <- Find(function(survey) !is.null(survey$clock), surveys)
  vapply(seq_along(surveys), function(i) {
    if (i == 1 || runs[i] != runs[i - 1]) {
      return(0)
    }
    rows_between(timed$grid, surveys[[i - 1]]$times[2], surveys[[i]]$times[1], labels[i])
  }, 0)
}

# Resolves the kernel on an even sample of the stretches in `values`.
add_sample <- function(input, values, weights, kernel, name, like) {
  delays <- input$delays
  stretches <- function(ends) {
    rows <- as.vector(outer((1 - delays):0, ends * delays, "+"))
    bare_series(values[rows, , drop = FALSE], rep(delays, length(ends)), input$series)
  }
  effective <- if (any(weights > 0)) sum(weights)^2 / sum(weights^2) else 0
  tails <- which(weights == 0)
  series <- if (row_count(input) <= sample_size_chunks || effective < 2000) {
    # The series is short, or its chunks too unequal for their samples.
    excerpt_series(input, max(sample_size_chunks, 256 * delays), 128)
  } else {
    size <- min(effective, sample_size_chunks)
    places <- (seq_len(size) - 0.5) / size * sum(weights)
    even <- findInterval(places, cumsum(weights)) + 1
    # A column that rarely changes must not pass for a constant.
    spread <- stretches(even)$ranges
    rare <- spread[1, ] >= spread[2, ] & input$series$ranges[1, ] < input$series$ranges[2, ]
    stretches(c(even, ceiling(input$series$ranges[4:5, rare] / delays)))
  }
  sample <- if (is.null(like)) {
    series_input(series, kernel, delays, name)
  } else {
    new_input(series, kernel, delays)
  }
  extremes <- new_input(stretches(tails), sample$kernel, delays)
  input$kernel <- sample$kernel
  input$stored$sample <- sample
  input$stored$extremes <- input_points(extremes, spread_points(extremes, 2048))
  input
}
