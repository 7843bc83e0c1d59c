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

double quantile_of(double *values, size_t count, double level)
{
    sort_doubles(values, count);
    return count ? sorted_quantile(values, count, level) : NAN;
}

size_t count_present(const double *values, size_t count)
{
    size_t present = 0;
    for (size_t k = 0; k < count; k++)
        present += !isnan(values[k]);
    return present;
}

void softmax(const double *logs, size_t count, double *weights)
{
    double most = -INFINITY, total = 0;
    for (size_t k = 0; k < count; k++)
        most = fmax(most, logs[k]);
    for (size_t k = 0; k < count; k++)
        total += weights[k] = exp(logs[k] - most);
    for (size_t k = 0; k < count; k++)
        weights[k] /= total;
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

void solve_normal_equations(double *matrix, double *vector, size_t size)
{
    /* L D L', with the reciprocals of D on the diagonal. */
    for (size_t i = 0; i < size; i++) {
        double *row = matrix + i * size, pivot = row[i];
        for (size_t j = 0; j < i; j++)
            for (size_t k = 0; k < j; k++)
                row[j] -= row[k] * matrix[j * size + k];
        for (size_t j = 0; j < i; j++) {
            double share = row[j] * matrix[j * size + j];
            pivot -= share * row[j];
            vector[i] -= share * vector[j];
            row[j] = share;
        }
        row[i] = pivot > 1e-9 * row[i] ? 1 / pivot : 0;
    }
    for (size_t i = size; i-- > 0;) {
        vector[i] *= matrix[i * size + i];
        for (size_t j = i + 1; j < size; j++)
            vector[i] -= matrix[j * size + i] * vector[j];
    }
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
    /* A start within 0.0005 (Abramowitz and Stegun, 26.2.23), and then the inverse's Taylor series there. */
    double tail = fmax(fmin(level, 1 - level), 1e-200), t = sqrt(-2 * log(tail));
    double x =
        (2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308))) - t;
    double u = (tail - normal_cdf(x)) / normal_density(x);
    double score = x + u * (1 + u * (x / 2 + u * ((2 * x * x + 1) / 6 + u * x * (6 * x * x + 7) / 24)));
    return level == 0.5 ? 0 : level > 0.5 ? -score : score;
}
