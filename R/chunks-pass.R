# Passes over a series in chunks. Each cuts the rows into windows that fit in
# memory, and gives them to the engine as ordinary inputs.

# A function of `from` and `to` that returns rows from + 1 to `to`. It keeps the
# chunks that a later stretch may need again.
row_reader <- function(input) {
  chunks <- input$stored$chunks
  ends <- chunks$offset + chunks$rows
  held <- list()
  read <- function(i) {
    sources <- input$stored$sources
    series <- read_chunk(sources, chunks$run[i], chunks$piece[i], input$series)
    if (is.null(series) || !is_unchanged(series, chunks[i, ])) {
      fail(
        "input", "Chunk ", chunk_names(chunks[i, ], sources),
        " has changed since it was first read."
      )
    }
    series$values
  }
  function(from, to) {
    needed <- which(chunks$offset < to & ends > from)
    keys <- as.character(needed)
    held <<- held[intersect(names(held), keys)]
    absent <- !keys %in% names(held)
    held[keys[absent]] <<- lapply(needed[absent], read)
    cpp_overlay_rows(
      held[keys], chunks$offset[needed] - from, to - from, ncol(input$series$values)
    )
  }
}

# The lengths of the runs within rows from + 1 to `to`.
runs_within <- function(series, from, to) {
  ends <- cumsum(as.double(series$runs))
  diff(c(from, ends[ends > from & ends < to], to))
}

# Calls visit(input, from, to, offset, ...) on windows that together cover rows
# from + 1 to `to`. The input is in memory and starts after row `offset`, so that
# it reaches `before` and `after` rows further than its window. `combine` reduces
# the results in order, on the workers and then here.
over_windows <- function(input, visit, ..., before = 0, after = 0, combine = c,
                         from = 0, to = row_count(input)) {
  chunks <- readable_chunks(input)
  starts <- chunks$offset[!duplicated(batch_numbers(nrow(chunks), 2))]
  cuts <- unique(c(from, starts[starts > from & starts < to], to))
  jobs <- Map(row_job, list(chunks), cuts[-length(cuts)], cuts[-1])
  Reduce(combine, run_jobs(
    jobs, visit_windows, input$stored$sources,
    input = portable(input), visit = visit, arguments = list(...),
    before = before + input$delays - 1, after = after, combine = combine
  ))
}

readable_chunks <- function(input) {
  if (!has_rows(input)) reject_unheld("This")
  input$stored$chunks
}

row_job <- function(chunks, from, to) {
  own <- chunks$offset < max(to) & chunks$offset + chunks$rows > min(from)
  list(ids = chunks[own, ], from = from, to = to)
}

# An input without the samples, which workers do not need.
portable <- function(input) {
  input$stored[c("sample", "extremes", "places", "last")] <- NULL
  input
}

visit_windows <- function(job, sources, input, visit, arguments, before, after,
                          combine, progress) {
  read <- row_reader(input)
  values <- getOption("kautocov.window", 2^21)
  size <- max(values / min(ncol(input$series$values), 16), 2 * (before + after))
  count <- ceiling((job$to - job$from) / size)
  cuts <- round(seq(job$from, job$to, length.out = count + 1))
  total <- NULL
  for (i in seq_len(count)) {
    progress((i - 1) / count)
    from <- max(0, cuts[i] - before)
    to <- min(row_count(input), cuts[i + 1] + after)
    series <- bare_series(read(from, to), runs_within(input$series, from, to), input$series)
    window <- new_input(series, input$kernel, input$delays)
    part <- do.call(visit, c(list(window, cuts[i], cuts[i + 1], from), arguments))
    total <- if (i == 1) part else combine(total, part)
  }
  total
}

# Stretches of rows as a series in memory, in which each is a run.
read_stretches <- function(input, from, to) {
  chunks <- readable_chunks(input)
  batches <- split(seq_along(from), batch_numbers(length(from), 1))
  jobs <- lapply(batches, function(i) row_job(chunks, from[i], to[i]))
  values <- run_jobs(jobs, read_job, input$stored$sources, input = portable(input))
  do.call(rbind, values)
}

read_job <- function(job, sources, input, progress) {
  do.call(rbind, Map(row_reader(input), job$from, job$to))
}

# lagged_moments() with `breaks`, for a series in chunks. A second input must be of
# the same series.
chunked_moments <- function(inputs, bases, lags, breaks) {
  delays <- vapply(inputs, `[[`, 0L, "delays")
  parts <- over_windows(
    inputs[[1]], window_moments,
    views = lapply(inputs, `[`, c("kernel", "delays")), bases = bases, lags = lags,
    breaks = breaks, before = max(0, -lags) + max(delays) - delays[1],
    after = max(0, lags), combine = join_parts, from = breaks[1], to = max(breaks)
  )
  unname(parts[as.character(seq_len(length(breaks) - 1))])
}

# The moments of the parts that a window touches, named by their number.
window_moments <- function(window, from, to, offset, views, bases, lags, breaks) {
  inputs <- c(list(window), lapply(views[-1], function(view) {
    new_input(window$series, view$kernel, view$delays)
  }))
  touched <- which(breaks[-length(breaks)] <= to & breaks[-1] >= from)
  own <- pmin(pmax(breaks[c(touched, max(touched) + 1)], from), to)
  stats::setNames(lagged_moments(inputs, bases, lags, own - offset), touched)
}

join_parts <- function(earlier, later) {
  both <- intersect(names(earlier), names(later))
  later[both] <- Map(merge_lags, earlier[both], later[both])
  c(earlier[setdiff(names(earlier), both)], later)
}
