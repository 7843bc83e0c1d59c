#include "core/models/arima/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/order.h"

#define MOST_FORMS 64
#define TOLERANCE 0.1
#define DIMENSIONS (FACTOR_COUNT + 1)

typedef struct {
    const ArimaSample *sample;
    const SearchRanges *ranges;
    double mean;
    ScoredForm tried[MOST_FORMS];
    size_t count, best;
} Search;

static size_t *order_of(ArimaForm *form, size_t dimension)
{
    return dimension < FACTOR_COUNT ? &form->orders[dimension] : &form->constants;
}

static double corrected_aic(Likelihood likelihood, const ArimaForm *form)
{
    double parameters = (double)form_parameter_count(form) + 1,
           spare = (double)likelihood.count - parameters - 1;
    return spare > 0 ? likelihood.deviance + 2 * parameters * (double)likelihood.count / spare : INFINITY;
}

/* Fits the form with its orders moved, from its own coefficients. Returns whether that is the best so far. */
static bool try_move(Search *search, ArimaForm form, const int move[DIMENSIONS])
{
    bool had_constant = form.constants;
    for (size_t d = 0; d < DIMENSIONS; d++) {
        int order = (int)*order_of(&form, d) + move[d];
        *order_of(&form, d) = CLAMP(order, (int)search->ranges->least[d], (int)search->ranges->most[d]);
    }
    for (const ScoredForm *old = search->tried; old < search->tried + search->count; old++)
        if (old->form.constants == form.constants &&
            memcmp(old->form.orders, form.orders, sizeof form.orders) == 0)
            return false;
    if (search->count == MOST_FORMS)
        return false;
    for (size_t f = 0; f < FACTOR_COUNT; f++)
        for (size_t k = form.orders[f]; k < ARIMA_MAX_ORDER; k++)
            form.partials[f][k] = 0;
    if (had_constant != form.constants)
        form.constant = form.constants ? search->mean : 0;
    double score = corrected_aic(arima_estimate(search->sample, &form, TOLERANCE), &form);
    search->tried[search->count++] = (ScoredForm){form, score};
    if (!(score < search->tried[search->best].score))
        return false;
    search->best = search->count - 1;
    return true;
}

static int compare_scores(const void *left, const void *right)
{
    double a = ((const ScoredForm *)left)->score, b = ((const ScoredForm *)right)->score;
    return COMPARE(a, b);
}

size_t arima_search(const ArimaSample *sample, const ArimaForm *shape, const SearchRanges *ranges,
                    ScoredForm *best, size_t most)
{
    /* p, q, P, Q and the constant. */
    static const int starts[][DIMENSIONS] = {
        {0, 0, 0, 0, 1}, {1, 0, 1, 0, 1}, {0, 1, 0, 1, 1}, {0, 0, 0, 0, 0}, {2, 2, 1, 1, 1}};
    static const int moves[][DIMENSIONS] = {
        {0, 0, 0, 0, -1},  {0, 0, 0, 0, 1},  {0, 0, -1, 0, 0}, {0, 0, 0, -1, 0}, {0, 0, 1, 0, 0},
        {0, 0, 0, 1, 0},   {-1, 0, 0, 0, 0}, {0, -1, 0, 0, 0}, {1, 0, 0, 0, 0},  {0, 1, 0, 0, 0},
        {0, 0, -1, -1, 0}, {0, 0, -1, 1, 0}, {0, 0, 1, -1, 0}, {0, 0, 1, 1, 0},  {-1, -1, 0, 0, 0},
        {-1, 1, 0, 0, 0},  {1, -1, 0, 0, 0}, {1, 1, 0, 0, 0}};
    Search search = {.sample = sample, .ranges = ranges};
    for (size_t t = 0; t < sample->count; t++)
        search.mean += sample->values[t] / (double)sample->count;
    for (size_t s = 0; s < G_N_ELEMENTS(starts); s++)
        try_move(&search, *shape, starts[s]);
    for (size_t m = 0; m < G_N_ELEMENTS(moves);)
        m = try_move(&search, search.tried[search.best].form, moves[m]) ? 0 : m + 1;
    qsort(search.tried, search.count, sizeof *search.tried, compare_scores);
    size_t count = 0;
    for (; count < MIN(most, search.count) && isfinite(search.tried[count].score); count++)
        best[count] = search.tried[count];
    return count;
}
