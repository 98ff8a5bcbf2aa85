test_that("results ignore column order, class, units and origin", {
  set.seed(1)
  x <- coupled_series()
  forms <- list(
    order = x[, 2:1], frame = data.frame(x), runs = list(x), ts = ts(x, start = 1900),
    units = x * rep(c(1e-4, 250), each = nrow(x)), origin = x + 1e4
  )
  for (name in names(fitters())) {
    fitter <- fitters()[[name]]
    expected <- fitter$result(run_fitter(fitter, x))
    expect_gt(length(expected), 0)
    for (form in setdiff(names(forms), if (name %in% c("bss", "cme")) "runs")) {
      result <- fitter$result(run_fitter(fitter, forms[[form]]))
      expect_equal(result, expected, tolerance = 1e-3, label = paste(name, form))
    }
  }
})

test_that("reversing time gives the adjoint", {
  set.seed(2)
  for (center in c(TRUE, FALSE)) {
    x <- coupled_series(120)
    x[sample(120, 4), 1] <- NA
    probes <- coupled_series(10)
    # The operator as a function of two points, which no basis affects.
    evaluated <- function(x) {
      fit <- kernel_autocov(x, 2, center, method = "exact")
      features <- predict(fit, probes)
      features %*% as.matrix(fit) %*% t(features)
    }
    expect_close(evaluated(x[120:1, ]), t(evaluated(x)), 1e-8)
    expect_close(acf_of(x[120:1, ]), acf_of(x), 1e-10)
  }
})

test_that("every result prints, summarises, plots and converts", {
  withr::local_pdf(NULL)
  set.seed(3)
  x <- ts(coupled_series(), frequency = 4)
  for (fitter in fitters()) {
    fit <- run_fitter(fitter, x)
    expect_match(class(fit)[1], "^kautocov_")
    expect_output(expect_invisible(print(fit)))
    expect_output(print(summary(fit)))
    expect_gt(nrow(as.data.frame(fit)), 0)
    expect_invisible(plot(fit))
    if (rlang::is_installed("ggplot2", version = "3.4.0")) {
      expect_s3_class(ggplot2::ggplotGrob(ggplot2::autoplot(fit)), "gtable")
    }
  }
})

test_that("awkward arguments give errors of ours", {
  set.seed(4)
  x <- coupled_series()
  awkward <- list(NA, -1, 1e300, "what", list(1, "a"), c(NaN, 2), mean)
  for (fitter in fitters()) {
    fun <- eval(fitter$call[[1]])
    call <- match.call(fun, fitter$call)
    for (name in c(setdiff(names(formals(fun)), "..."), "misspelt")) {
      for (value in awkward) {
        # A ridge may be any positive number, or a schedule.
        if (name == "ridge" && (identical(value, 1e300) || is.function(value))) next
        changed <- call
        changed[name] <- list(value)
        expect_error(
          run_fitter(list(call = changed), x),
          class = "kautocov_error", label = substr(deparse(changed)[1], 1, 80)
        )
      }
    }
  }
})
