list(
  bench_case(
    "koopman, n = 2000", arima.sim(list(ar = 0.9), 2000), kernel_koopman(x),
    python(
      "from deeptime import decomposition as d, kernels as k",
      "d.KernelEDMD(k.GaussianKernel(3.), epsilon=1e-3, n_eigs=10).fit((x[:-1], x[1:]))"
    ),
    "deeptime KernelEDMD",
    target = 30
  ),
  bench_case(
    "koopman, n = 2000, 3 columns", replicate(3, arima.sim(list(ar = 0.9), 2000)),
    kernel_koopman(x),
    python(
      "from deeptime import decomposition as d, kernels as k",
      "d.KernelEDMD(k.GaussianKernel(3.), epsilon=1e-3, n_eigs=10).fit((x[:-1], x[1:]))"
    ),
    "deeptime KernelEDMD",
    target = 2
  ),
  bench_case(
    "koopman, n = 1e6", arima.sim(list(ar = 0.9), 1e6), kernel_koopman(x),
    python(
      "from sklearn.kernel_approximation import Nystroem; from deeptime.decomposition import TICA",
      "TICA(1, dim=10).fit_transform(Nystroem(gamma=.02, n_components=256).fit_transform(x))"
    ),
    "Nystroem + deeptime TICA",
    target = 10
  ),
  bench_case(
    "koopman, n = 1e5, 10 columns", replicate(10, arima.sim(list(ar = 0.9), 1e5)),
    kernel_koopman(x),
    python(
      "from sklearn.kernel_approximation import Nystroem; from deeptime.decomposition import TICA",
      "TICA(1, dim=10).fit_transform(Nystroem(gamma=.02, n_components=256).fit_transform(x))"
    ),
    "Nystroem + deeptime TICA",
    target = 2
  ),
  bench_case(
    "tica, linear, n = 1e6, 10 columns", replicate(10, arima.sim(list(ar = 0.9), 1e6)),
    kernel_tica(x, kernel = linear_kernel()),
    python("from deeptime.decomposition import TICA", "TICA(lagtime=1).fit_transform(x)"),
    "deeptime TICA",
    target = 2
  )
)
