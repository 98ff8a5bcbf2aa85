# A solution is a set of functions on its way to being sources. It has the fields
# of fit_operators(), and
#   input      whose kernel the basis belongs to
#   matrix     the functions, as in a projection
#   operators  their symmetrised autocovariances at the lags after 0
#   ridge      what regularised them
# diagonalise() adds their `acf`, a row for each lag, and whether it `converged`.

new_solution <- function(fit, axes) {
  operators <- lapply(fit$moments[-1], function(at) (at$cross + t(at$cross)) / 2)
  c(fit, list(matrix = axes, operators = congruence(operators, axes), ridge = 0))
}

# axes' A axes for each symmetric A of a list. For tiny matrices the tuned product
# costs more to call than it saves.
congruence <- function(operators, axes) {
  product <- if (length(axes) <= 400) `%*%` else fast_product
  turned <- t(axes)
  lapply(operators, function(operator) product(turned, product(operator, axes)))
}

# The solution whose functions are the combinations `axes` of the present ones.
restrict_solution <- function(solution, axes) {
  solution$matrix <- fast_product(solution$matrix, axes)
  solution$operators <- congruence(solution$operators, axes)
  solution
}

# The `count` orthonormal directions in which `operators` are largest together.
strongest_directions <- function(operators, count) {
  squares <- fast_product(do.call(cbind, operators), do.call(rbind, operators))
  symmetric_eigen(squares, count)$vectors
}

# Rotates white functions to make their operators most diagonal, the strongest
# first. `turn` keeps the rotation.
diagonalise <- function(solution, tolerance) {
  joint <- cpp_joint_diagonalise(
    do.call(rbind, lapply(solution$operators, as.vector)), ncol(solution$matrix),
    tolerance, engine_context()
  )
  order <- order(-colSums(joint$diagonals^2))
  solution$turn <- joint$vectors[, order, drop = FALSE]
  solution$acf <- joint$diagonals[, order, drop = FALSE]
  solution$converged <- joint$converged
  restrict_solution(solution, solution$turn)
}
