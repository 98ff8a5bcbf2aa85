# Prints the first library that can be written to, creating the personal one if
# there is none.
writable <- .libPaths()[file.access(.libPaths(), 2) == 0]
personal <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1]
library_path <- path.expand(c(writable, personal)[1])
dir.create(library_path, recursive = TRUE, showWarnings = FALSE)
cat(library_path)
