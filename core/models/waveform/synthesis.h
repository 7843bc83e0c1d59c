/* The inverse wavelet transform as a differentiable operation. */
#pragma once

#include "core/features/wavelet.h"
#include "core/tensor/tape.h"

/* From bands[b], [A, B, wavelet->sizes[b]], to [A, B, wavelet->length]. Borrows `wavelet` until the pass
 * ends. */
Tensor *op_synthesise(Tape *tape, const Wavelet *wavelet, Tensor *const *bands);
