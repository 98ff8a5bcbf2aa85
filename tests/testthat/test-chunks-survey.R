test_that("pieces share one grid of times, or the odd one is named", {
  set.seed(1)
  days <- data.frame(day = as.Date("2020-01-01") + 0:299, x = ar1(300, 0.5))
  open <- !as.POSIXlt(days$day)$wday %in% c(0, 6)
  piece <- rep(1:3, each = 100)
  kept <- open | piece != 2
  pieces <- split(days[kept, ], piece[kept])
  whole <- kernel_autocov(days[kept, ], c(1, 5))
  fit <- function(x) kernel_autocov(x, c(1, 5), kernel = whole$kernel)
  expect_same_operators(fit(list_chunks(pieces)), whole)
  expect_same_operators(Reduce(update, pieces[-1], fit(pieces[[1]])), whole)
  expect_error(fit(list_chunks(pieces[2:3])), "Chunk 2 counts time", class = "kautocov_error")
})

test_that("pieces may jitter, but not have another step", {
  set.seed(6)
  start <- as.POSIXct("2020-01-01", tz = "UTC")
  piece <- function(seconds) data.frame(time = start + seconds, x = rnorm(length(seconds)))
  seconds <- 60 * 1:300 + sample(-5:5, 300, TRUE)
  pieces <- lapply(split(seconds, rep(1:3, each = 100)), piece)
  expect_equal(kernel_autocov(list_chunks(pieces), 1)$n, 299)
  pieces <- list(piece(25 * 1:100), piece(2500 + 24 * 1:100))
  expect_error(kernel_autocov(list_chunks(pieces)), "time step of 24", class = "kautocov_error")
})

test_that("the bandwidth sees every chunk, however long the holes between them", {
  set.seed(2)
  start <- as.POSIXct("2020-01-01", tz = "UTC")
  pieces <- Map(function(day, scale) {
    data.frame(time = start + 86400 * day + 0:299, x = scale * ar1(300, 0.5))
  }, c(0, 2, 5, 9), c(1, 100, 100, 1))
  bandwidth <- function(x) kernel_autocov(x)$kernel$bandwidth
  expect_equal(bandwidth(list_chunks(pieces)), bandwidth(do.call(rbind, pieces)), tolerance = 0.05)

  sparse <- replace(rep(NA, 30000), 135:230, ar1(96, 0.5))
  expect_equal(bandwidth(in_chunks(sparse, rep(3000, 10))), bandwidth(sparse))
  radius <- function(x) error_bound(kernel_autocov(x))$radius
  expect_equal(radius(in_chunks(sparse, rep(3000, 10))), radius(sparse), tolerance = 0.2)
})

test_that("chunks as read.csv() gives them are the clean series", {
  set.seed(3)
  clean <- data.frame(x = ar1(90, 0.5), sex = c(rep("F", 30), sample(c("F", "M"), 60, TRUE)))
  saved <- lapply(split(cbind(clean, X = NA), rep(1:3, each = 30)), function(piece) {
    read.csv(text = capture.output(write.csv(piece, row.names = FALSE)), stringsAsFactors = TRUE)
  })
  saved[[3]]$X <- NULL
  kernel <- gaussian_kernel(1) * delta_kernel()
  norms <- function(x) hs_norm(kernel_autocov(x, kernel = kernel, method = "exact"))
  clean$sex <- factor(clean$sex)
  expect_equal(norms(list_chunks(saved)), norms(clean))
  first <- kernel_autocov(saved[[1]], kernel = kernel)
  expect_error(update(first, saved[[2]]), "logical ones", class = "kautocov_error")
})

test_that("a dated chunk of blank rows is skipped", {
  set.seed(4)
  days <- data.frame(day = as.Date("2020-01-01") + 0:59, x = ar1(60, 0.5))
  pieces <- list(days[1:30, ], days[c(NA, NA) + 0L, ], days[31:60, ])
  expect_identical(kernel_autocov(list_chunks(pieces))$n, kernel_autocov(days)$n)
})

test_that("a chunk that changes between its extremes is noticed", {
  set.seed(5)
  pieces <- list(ar1(100, 0.5), c(-9, ar1(98, 0.5), 9))
  fit <- kernel_pca(series_chunks(2, function(i) pieces[[i]]), 2)
  pieces[[2]][2:99] <- pieces[[2]][2:99] / 2
  expect_error(predict(fit), "Chunk 2 has changed", class = "kautocov_error")
})
