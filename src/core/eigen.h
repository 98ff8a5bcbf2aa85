// RcppEigen's copy of Eigen does not silence gcc's warnings about its own
// vector types. As a system header it gives none.
#ifndef KAUTOCOV_CORE_EIGEN_H
#define KAUTOCOV_CORE_EIGEN_H

#pragma GCC system_header
#include <Eigen/Core>

#endif
