# Installs from CRAN whichever packages are absent or too old. Each argument is a
# field of DESCRIPTION, or a package with an optional "(>= version)".
description <- read.dcf("DESCRIPTION")[1, ]
wanted <- commandArgs(trailingOnly = TRUE)
is_field <- wanted %in% names(description)
wanted[is_field] <- description[wanted[is_field]]
wanted <- trimws(unlist(strsplit(wanted, ",")))
packages <- sub("[ (].*", "", wanted)
versions <- ifelse(grepl(">=", wanted), gsub(".*>= *|[) ]", "", wanted), "0.0")

lacking <- function() {
  present <- mapply(function(package, version) {
    nzchar(system.file(package = package)) && packageVersion(package) >= version
  }, packages, versions)
  unique(packages[!present])
}

if (length(lacking()) > 0) {
  # With no mirror chosen, R's list starts with the one that redirects.
  if (identical(unname(getOption("repos")["CRAN"]), "@CRAN@")) {
    chooseCRANmirror(ind = 1, local.only = TRUE)
  }
  # Release 6 of RcppParallel needs CMake, and release 5 does not.
  if ("RcppParallel" %in% lacking() && !nzchar(Sys.which("cmake"))) {
    archive <- paste0(contrib.url(getOption("repos")["CRAN"], "source"), "/Archive")
    install.packages(paste0(archive, "/RcppParallel/RcppParallel_5.1.10.tar.gz"), repos = NULL)
  }
  install.packages(lacking(), Ncpus = 2)
}
if (length(lacking()) > 0) stop("Could not install ", toString(lacking()), ".")
