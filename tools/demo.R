library(kautocov)

returns <- diff(log(EuStockMarkets[, "DAX"]))
set.seed(1)
fit <- kernel_acf(returns)
print(fit)

png("out/demo.png", width = 1200, height = 480, res = 120)
plot(fit, linear = TRUE)
invisible(dev.off())

engine <- kautocov_engine()
cat(
  "\nComputed on the ", engine$path, " path with ", engine$threads,
  " threads. The plot is in out/demo.png.\n",
  sep = ""
)
