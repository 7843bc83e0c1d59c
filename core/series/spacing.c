#include "core/series/spacing.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/order.h"

/* Where absent points are common, the spacing is among the shortest gaps. */
static const double candidate_ranks[] = {0.5, 0.25, 0.1, 0.02, 0};
#define CANDIDATES (sizeof candidate_ranks / sizeof *candidate_ranks)

static int compare_integers(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return COMPARE(a, b);
}

/* Most gaps between points are equal, so the values that equal the middle one are kept out of the sort. */
void integers_sort(int64_t *values, size_t count)
{
    size_t ordered = 1, others = 0;
    while (ordered < count && values[ordered] >= values[ordered - 1])
        ordered++;
    if (ordered >= count)
        return;
    int64_t usual = values[count / 2];
    for (size_t i = 0; i < count; i++)
        if (values[i] != usual)
            values[others++] = values[i];
    qsort(values, others, sizeof *values, compare_integers);
    for (; others > 0 && values[others - 1] > usual; others--)
        values[--count] = values[others - 1];
    for (size_t i = others; i < count; i++)
        values[i] = usual;
}

static int64_t gap_at(Gaps gaps, double rank)
{
    return gaps.values[(size_t)(rank * (double)(gaps.count - 1))];
}

int64_t gaps_median(Gaps gaps)
{
    return gap_at(gaps, 0.5);
}

double gaps_usual_length(Gaps gaps)
{
    double longest = (double)gap_at(gaps, 0.98), total = 0;
    for (size_t i = 0; i < gaps.count; i++)
        total += fmin((double)gaps.values[i], longest);
    return total / (double)gaps.count;
}

int64_t gaps_common_divisor(Gaps gaps)
{
    int64_t divisor = 0;
    for (size_t i = 0; i < gaps.count && divisor != 1; i++) {
        for (int64_t other = gaps.values[i]; other;) {
            int64_t rest = divisor % other;
            divisor = other;
            other = rest;
        }
    }
    return divisor;
}

bool gaps_fit(Gaps gaps, double spacing, double tolerance)
{
    /* One stray point spoils two gaps. */
    size_t allowed = gaps.count < 12 ? 0 : gaps.count < 40 ? 2 : gaps.count / 20, misfits = 0;
    for (size_t i = 0; spacing > 0 && i < gaps.count && misfits <= allowed; i++) {
        double gap = (double)gaps.values[i], multiple = rint(gap / spacing);
        misfits += multiple < 1 || fabs(gap - multiple * spacing) > tolerance * spacing;
    }
    return spacing > 0 && misfits <= allowed;
}

int64_t gaps_exact_spacing(Gaps gaps)
{
    for (size_t i = 0; i < CANDIDATES; i++) {
        int64_t candidate = gap_at(gaps, candidate_ranks[i]);
        if (gaps_fit(gaps, (double)candidate, 0))
            return candidate;
    }
    return 0;
}

/* The mean of the gaps near `guess`, in which jitter cancels, and their share of all. */
static double mean_near(Gaps gaps, double guess, double *share)
{
    double total = 0, count = 0;
    for (size_t i = 0; i < gaps.count; i++) {
        if (fabs((double)gaps.values[i] - guess) < guess / 2) {
            total += (double)gaps.values[i];
            count++;
        }
    }
    *share = count / (double)gaps.count;
    return count ? total / count : 0;
}

double gaps_rough_spacing(Gaps gaps)
{
    for (size_t i = 0; i < CANDIDATES; i++) {
        double share, spacing = mean_near(gaps, (double)gap_at(gaps, candidate_ranks[i]), &share);
        spacing = mean_near(gaps, spacing, &share);
        /* Any gaps are near multiples of something short enough, so the spacing itself has to be common. */
        if (share >= 0.9 || (share >= 0.25 && gaps_fit(gaps, spacing, 0.25)))
            return spacing;
    }
    return 0;
}
