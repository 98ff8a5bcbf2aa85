# Times kautocov beside its peers, and prints ratios and peak memory.
#
#   Rscript run.R [pattern]
#
# The pattern picks cases by name. Peers from CRAN are installed if absent. Those
# in Python need KAUTOCOV_PYTHON to name an interpreter that has them, such as one
# from `micromamba create -p DIR -c conda-forge scikit-learn deeptime`.
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
here <- dirname(script)
source(file.path(here, "measure.R"))

cases <- do.call(c, lapply(
  list.files(here, "^cases-.*[.]R$", full.names = TRUE),
  function(file) source(file)$value
))
pattern <- c(commandArgs(trailingOnly = TRUE), "")[1]
cases <- Filter(function(case) grepl(pattern, case$name), cases)

needed <- unique(c("callr", unlist(lapply(cases, `[[`, "packages"))))
absent <- needed[!nzchar(vapply(needed, function(name) system.file(package = name), ""))]
if (length(absent) > 0) install.packages(absent)

cat(
  R.version.string, ", ", kautocov::kautocov_engine()$path, " path, two threads\n",
  "Best of several runs; memory is the peak above the data, in MB.\n\n",
  sprintf(
    "%-42s %9s %6s  %-24s %9s %6s %7s %6s\n",
    "case", "seconds", "MB", "peer", "seconds", "MB", "ratio", "target"
  ),
  sep = ""
)
for (case in cases) {
  ours <- measure(case$data, case$ours)
  peer <- measure(case$data, case$peer, case$packages)
  cat(sprintf(
    "%-42s %9.4f %6.0f  %-24s %9.4f %6.0f %7.1f %6s\n",
    case$name, ours[1], ours[2], case$against, peer[1], peer[2], peer[1] / ours[1],
    format(case$target)
  ))
}
