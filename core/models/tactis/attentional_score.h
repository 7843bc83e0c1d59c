/* The normal score of a level, for the loops of VECTORISED functions. */
#pragma once

#include <math.h>
#include <stddef.h>

#include "core/tensor/fast_math.h"

/* As normal_score, to 1e-5, for a level that is at least 1e-10 from 0 and from 1; nearer ones count as that.
 * The polynomial is a least-squares fit at Chebyshev's points. */
FAST_INLINE float fast_normal_score(double level)
{
    static const float terms[] = {-2.12641346e-05F, 0.000142242383F,  -0.000199851757F, -0.000686825376F,
                                  0.0022997483F,    -0.000410846024F, -0.00748618625F,  0.0115690165F,
                                  0.00302263983F,   -0.034124844F,    0.0557867678F,    -0.0346658143F,
                                  -0.0559658748F,   1.69475744F,      3.23349289F};
    float product = (float)(4 * level * (1 - level));
    float x = sqrtf(3 - fast_log(product < 4e-10F ? 4e-10F : product)) - 3, sum = 0;
    UNROLL (16)
        for (size_t k = 0; k < sizeof terms / sizeof *terms; k++)
            sum = sum * x + terms[k];
    return (float)(2 * level - 1) * sum;
}
