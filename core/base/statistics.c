#include "core/base/statistics.h"

#include <math.h>

#include "core/base/simd.h"

double sorted_quantile(const double *sorted, size_t count, double level)
{
    double position = level * (double)(count - 1);
    size_t below = (size_t)position;
    if (below + 1 >= count)
        return sorted[count - 1];
    return sorted[below] + (position - (double)below) * (sorted[below + 1] - sorted[below]);
}

VECTORISED double dot_product(const double *a, const double *b, size_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(32)
    for (size_t k = 0; k < count; k++)
        sum += a[k] * b[k];
    return sum;
}

VECTORISED double mean_change(const double *values, size_t count, size_t lag, size_t *pairs)
{
    double sum = 0, found = 0;
#pragma omp simd reduction(+ : sum, found)
    for (size_t t = lag; t < count; t++) {
        double change = fabs(values[t] - values[t - lag]);
        sum += change >= 0 ? change : 0;
        found += change >= 0 ? 1 : 0;
    }
    if (pairs)
        *pairs = (size_t)found;
    return found > 0 ? sum / found : NAN;
}

double normal_cdf(double score)
{
    return erfc(-score * M_SQRT1_2) / 2;
}

double normal_density(double score)
{
    return exp(-score * score / 2) / sqrt(2 * M_PI);
}

double normal_score(double level)
{
    /* Newton's method on the logarithm of the lower tail, which is concave, so it converges from below. */
    double tail = fmax(fmin(level, 1 - level), 1e-200), score = -sqrt(-2 * log(2 * tail));
    for (int round = 0; round < 8; round++) {
        double reached = normal_cdf(score), step = log(reached / tail) * reached / normal_density(score);
        score -= step;
        if (fabs(step) < 1e-9)
            break;
    }
    return level > 0.5 ? -score : score;
}
