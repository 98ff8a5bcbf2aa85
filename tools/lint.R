# Lints all R code. The package must be installed.
lints <- c(lintr::lint_package(), lintr::lint_dir("tools"))
for (lint in lints) print(lint)
quit(status = length(lints) > 0)
