#include "core/evaluate/outcome_scores.h"

#include <glib.h>
#include <math.h>

#include "core/base/statistics.h"

double outcome_auroc(const double *scores, size_t stride, const double *labels, double positive, size_t count)
{
    g_autofree double *sorted = g_new(double, count + 1);
    size_t positives = 0, others = count;
    for (size_t c = 0; c < count; c++)
        sorted[labels[c] == positive ? positives++ : --others] = scores[c * stride];
    if (positives == 0 || positives == count)
        return NAN;
    sort_doubles(sorted, positives);
    sort_doubles(sorted + positives, count - positives);
    double wins = 0;
    for (size_t p = 0, below = positives, through = positives; p < positives; p++) {
        while (below < count && sorted[below] < sorted[p])
            below++;
        while (through < count && sorted[through] <= sorted[p])
            through++;
        wins += (double)(below + through - 2 * positives) / 2;
    }
    return wins / (double)positives / (double)(count - positives);
}
