# The peers' bandwidths are near the median rule's.
list(
  bench_case(
    "pca, n = 200, 3 columns", matrix(rnorm(600), ncol = 3), kernel_pca(x),
    kernlab::kpca(x, kpar = list(sigma = 0.1), features = 10), "kernlab::kpca", "kernlab", 2
  ),
  bench_case(
    "pca, n = 2000, 3 columns", matrix(rnorm(6000), ncol = 3), kernel_pca(x),
    kernlab::kpca(x, kpar = list(sigma = 0.1), features = 10), "kernlab::kpca", "kernlab", 100
  ),
  bench_case(
    "pca, n = 2000, 10 columns", matrix(rnorm(2e4), ncol = 10), kernel_pca(x),
    kernlab::kpca(x, kpar = list(sigma = 0.027), features = 10), "kernlab::kpca", "kernlab", 100
  ),
  bench_case(
    "pca, n = 2e4, 3 columns", matrix(rnorm(6e4), ncol = 3), kernel_pca(x),
    python(
      "from sklearn.decomposition import KernelPCA",
      "KernelPCA(10, kernel='rbf', gamma=0.1, eigen_solver='arpack').fit_transform(x)"
    ),
    "scikit-learn KernelPCA", NULL, 20
  ),
  bench_case(
    "pca, n = 2e4, 10 columns", matrix(rnorm(2e5), ncol = 10), kernel_pca(x),
    python(
      "from sklearn.decomposition import KernelPCA",
      "KernelPCA(10, kernel='rbf', gamma=0.027, eigen_solver='arpack').fit_transform(x)"
    ),
    "scikit-learn KernelPCA", NULL, 20
  ),
  bench_case(
    "pca, n = 1e6, 10 columns, rank 256", matrix(rnorm(1e7), ncol = 10),
    kernel_pca(x, rank = 256),
    python(
      "from sklearn import decomposition as d, kernel_approximation as k",
      "d.PCA(10).fit_transform(k.Nystroem(gamma=0.027, n_components=256).fit_transform(x))"
    ),
    "scikit-learn Nystroem and PCA", NULL, 3
  ),
  bench_case(
    "pca, linear, n = 1e6, 10 columns", matrix(rnorm(1e7), ncol = 10),
    kernel_pca(x, kernel = linear_kernel()), prcomp(x), "prcomp", NULL, 2
  ),
  bench_case(
    "bss, linear, n = 1e6, 5 columns",
    sapply(1:5 / 6, function(a) arima.sim(list(ar = a), 1e6)) %*% matrix(runif(25), 5),
    kernel_bss(x, kernel = linear_kernel()), JADE::SOBI(x), "JADE::SOBI", "JADE", 5
  ),
  bench_case(
    "bss, linear, n = 1e4, 20 columns",
    sapply(1:20 / 21, function(a) arima.sim(list(ar = a), 1e4)) %*% matrix(runif(400), 20),
    kernel_bss(x, kernel = linear_kernel()), JADE::SOBI(x), "JADE::SOBI", "JADE", 2
  ),
  bench_case(
    "bss, nonlinear, n = 1e5, 2 columns",
    cbind(sin(1:1e5 / 7) + 2 * sin(1:1e5 / 19)^2, sin(1:1e5 / 19)), kernel_bss(x)
  ),
  bench_case("spectrum, n = 1e5", arima.sim(list(ar = 0.5), 1e5), kernel_spectrum(x))
)
