test_that("leading eigenpairs match eigen(), on both sides", {
  set.seed(1)
  noise <- function(size) matrix(rnorm(size^2), size) / sqrt(size)
  cyclic <- diag(80)[c(2:80, 1), ]
  for (matrix in list(noise(1), noise(9), noise(120), noise(90) * 0.7^(1:90), cyclic)) {
    pairs <- leading_eigenpairs(matrix, 4)
    count <- length(pairs$values)
    expect_equal(Mod(pairs$values), Mod(eigen(matrix)$values)[seq_len(count)])
    expect_equal(sum(Im(pairs$values)), 0)
    scaled <- function(vectors) vectors * rep(pairs$values, each = nrow(matrix))
    expect_close(matrix %*% pairs$right, scaled(pairs$right), 1e-8)
    expect_close(t(matrix) %*% pairs$left, scaled(pairs$left), 1e-7)
    expect_close(t(pairs$left) %*% pairs$right, diag(count), 1e-8)
  }
})

test_that("a matrix without a full set of eigenvectors gives finite results", {
  for (matrix in list(rbind(cbind(0, diag(3)), 0), matrix(0, 70, 70))) {
    pairs <- leading_eigenpairs(matrix, 2)
    expect_equal(pairs$values, c(0, 0))
    expect_true(all(is.finite(pairs$left)))
  }
})
