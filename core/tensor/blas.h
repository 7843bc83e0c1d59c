/* Makes OpenBLAS safe to call from several threads. */
#pragma once

#include "core/base/error.h"

/* Call once, before any other thread starts: it changes the environment. Keeps each BLAS call on its caller's
 * thread, and picks the kernels unless OPENBLAS_CORETYPE does. Fails on a build that is not thread-safe. */
bool blas_start(GError **error);

/* The version and the kernels in use, for the log. */
const char *blas_describe(void);
