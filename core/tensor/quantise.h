/* Vector quantisation (van den Oord et al. 2017). Its gradient is not that of its value, so it has a test of
 * its own and no row in the table of ops. */
#pragma once

#include "core/tensor/tape.h"

/* Replaces each row of x[1, rows, W] by the nearest v of codes[1, count, W], and passes the gradient straight
 * through to x. The backward pass also adds the gradient of the mean of (sg(x) - v)^2 + (x - sg(v))^2 / 4,
 * where sg stops a gradient. That term is in no tensor's value, so losses compare with and without the op. */
Tensor *op_quantise(Tape *tape, Tensor *x, Tensor *codes);

/* Moves each of codes[count][width] that is nearest to none of rows[row_count][width], or every code if
 * `anew`, onto a row. A row is drawn by its squared distance from the other codes, as in k-means++. */
void codes_seed(float *codes, size_t count, size_t width, const float *rows, size_t row_count, bool anew,
                Random *random);
