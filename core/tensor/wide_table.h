/* The wide kernels at the includer's vector width. */
#pragma once

#include "core/tensor/wide_attention.h"
#include "core/tensor/wide_cells.h"
#include "core/tensor/wide_in_place.h"
#include "core/tensor/wide_norm.h"

#define WIDE_KERNELS \
    { \
        attend, attend_backward, norm_rows, norm_rows_backward, sum_rows, add_product, transposed_copy, \
            {lstm_forward, lstm_backward}, \
        { \
            gru_forward, gru_backward \
        } \
    }
