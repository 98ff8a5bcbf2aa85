# A solution is a set of functions on its way to being sources. It has the fields
# of fit_operators(), and
#   input      whose kernel the basis belongs to
#   matrix     the functions, as in a projection
#   operators  their symmetrised autocovariances at the lags after 0
#   ridge      what regularised them
# diagonalise() adds their `acf`, a row for each lag, and whether it `converged`.

new_solution <- function(fit, axes) {
  fit$operators <- lapply(fit$moments[-1], function(at) {
    congruence((at$cross + t(at$cross)) / 2, axes)
  })
  c(fit, list(matrix = axes, ridge = 0))
}

congruence <- function(matrix, axes) fast_crossprod(axes, fast_product(matrix, axes))

# The solution whose functions are the combinations `axes` of the present ones.
restrict_solution <- function(solution, axes) {
  solution$matrix <- fast_product(solution$matrix, axes)
  solution$operators <- lapply(solution$operators, congruence, axes)
  solution
}

# The `count` orthonormal directions in which `operators` are largest together.
strongest_directions <- function(operators, count) {
  squares <- lapply(operators, function(operator) fast_product(operator, operator))
  symmetric_eigen(Reduce(`+`, squares), count)$vectors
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
