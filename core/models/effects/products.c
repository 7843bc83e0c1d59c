#include "core/models/effects/products.h"

#include <cblas.h>
#include <string.h>

#include "core/base/integers.h"
#include "core/base/statistics.h"

#define LEAST_ROWS 8
#define LEAST_CYCLES 3
#define ALTERNATIONS 2
#define LEVEL_SMOOTHERS 3 /* the first ones, which share a lag and have a stride of 1 */
#define MOST_SMOOTHERS 5
#define SEASON_RATE 0.5

/* Exponential smoothing of every `stride`th value, as it stood `lag` steps before. */
typedef struct {
    size_t lag, stride;
    double rate;
} Smoother;

typedef struct {
    size_t count, start; /* steps, and the first that every smoother can foretell */
    double *present;     /* [count] 1 where the target is, else 0 */
    double *used;        /* [count] the same, but 0 before `start` */
    double rows;
    size_t smoother_count;
    Smoother smoothers[MOST_SMOOTHERS];
    double weights[MOST_SMOOTHERS];
    double
        *rates; /* [smoother_count][count] 0 at a gap, and larger at first so that the start is forgotten */
    double *foretold; /* [smoother_count][count] scratch */
} Whitener;

static void plan_smoothers(Whitener *filter, const Rhythm *rhythm)
{
    static const double rates[LEVEL_SMOOTHERS] = {1, 0.25, 0.04};
    size_t gap = filter->start = products_gap(rhythm, filter->count);
    for (size_t k = 0; k < G_N_ELEMENTS(rates); k++)
        filter->smoothers[filter->smoother_count++] = (Smoother){gap, 1, rates[k]};
    for (size_t s = 0; s < G_N_ELEMENTS(rhythm->seasons); s++) {
        size_t season = rhythm->seasons[s], lag = ceil_divide(gap, season) * season;
        if (season == 1 || lag > filter->count / 6)
            continue;
        filter->smoothers[filter->smoother_count++] = (Smoother){lag, season, SEASON_RATE};
        filter->start = MAX(filter->start, lag);
    }
}

static void filter_start(Whitener *filter, const Rhythm *rhythm, const double *target)
{
    size_t count = filter->count;
    plan_smoothers(filter, rhythm);
    for (size_t t = 0; t < count; t++) {
        filter->present[t] = !isnan(target[t]);
        filter->rows += filter->used[t] = t >= filter->start ? filter->present[t] : 0;
    }
    for (size_t k = 0; k < filter->smoother_count; k++) {
        Smoother smoother = filter->smoothers[k];
        double *seen = filter->foretold;
        for (size_t t = 0; t < count; t++) {
            seen[t] = (t >= smoother.stride ? seen[t - smoother.stride] : 0) + filter->present[t];
            filter->rates[k * count + t] = filter->present[t] > 0 ? MAX(smoother.rate, 1 / seen[t]) : 0;
        }
    }
}

/* Leaves the used steps with a mean of 0, which allows for a drift, and the others at 0. */
static void centre_used(const Whitener *filter, double *column)
{
    double mean = dot_product(column, filter->used, filter->count) / filter->rows;
    for (size_t t = 0; t < filter->count; t++)
        column[t] = (column[t] - mean) * filter->used[t];
}

static void foretell(const Whitener *filter, const double *column)
{
    size_t count = filter->count, gap = filter->smoothers[0].lag;
    for (size_t k = 0; k < filter->smoother_count; k++)
        memset(filter->foretold + k * count, 0, filter->smoothers[k].lag * sizeof(double));
    /* Side by side, so that no recursion waits for its own last step. */
    double levels[LEVEL_SMOOTHERS] = {0};
    for (size_t t = 0; t + gap < count; t++)
        for (size_t k = 0; k < LEVEL_SMOOTHERS; k++)
            filter->foretold[k * count + t + gap] = levels[k] +=
                filter->rates[k * count + t] * (column[t] - levels[k]);
    for (size_t k = LEVEL_SMOOTHERS; k < filter->smoother_count; k++) {
        Smoother smoother = filter->smoothers[k];
        double *out = filter->foretold + k * count + smoother.lag;
        const double *before = out - smoother.stride, *rates = filter->rates + k * count;
        for (size_t t = 0; t + smoother.lag < count; t++)
            out[t] = before[t] + rates[t] * (column[t] - before[t]);
    }
}

static void filter_fit(Whitener *filter, const double *errors)
{
    size_t size = filter->smoother_count, count = filter->count;
    double matrix[MOST_SMOOTHERS * MOST_SMOOTHERS];
    foretell(filter, errors);
    for (size_t i = 0; i < size; i++) {
        double *own = filter->foretold + i * count;
        centre_used(filter, own);
        for (size_t j = 0; j <= i; j++)
            matrix[i * size + j] = dot_product(own, filter->foretold + j * count, count);
        matrix[i * size + i] *= 1 + 1 / filter->rows;
        filter->weights[i] = dot_product(own, errors, count);
    }
    solve_normal_equations(matrix, filter->weights, size);
}

static void filter_apply(const Whitener *filter, const double *column, double *out)
{
    foretell(filter, column);
    memcpy(out, column, filter->count * sizeof *out);
    for (size_t k = 0; k < filter->smoother_count; k++)
        cblas_daxpy((int)filter->count, -filter->weights[k], filter->foretold + k * filter->count, 1, out, 1);
    centre_used(filter, out);
}

/* Takes from each of columns[width][count] its mean at each place of the longest season that recurs enough.
 */
static void remove_season(const Whitener *filter, const Rhythm *rhythm, const Surroundings *around,
                          double *columns, size_t width)
{
    size_t count = filter->count, season = 1;
    for (size_t s = 0; s < G_N_ELEMENTS(rhythm->seasons); s++)
        season = count >= LEAST_CYCLES * rhythm->seasons[s] ? MAX(season, rhythm->seasons[s]) : season;
    g_autofree size_t *places = g_new(size_t, count);
    g_autofree double *seen = g_new0(double, season), *means = g_new(double, season);
    bool by_clock = season == rhythm_week(rhythm);
    if (by_clock)
        rhythm_places(rhythm, &around->origin.track->grid, around->origin.index + 1 - (int64_t)count, count,
                      places);
    for (size_t t = 0; t < count; t++) {
        places[t] = by_clock ? places[t] : t % season;
        seen[places[t]] += filter->present[t];
    }
    for (double *column = columns; column < columns + width * count; column += count) {
        memset(means, 0, season * sizeof *means);
        for (size_t t = 0; t < count; t++)
            means[places[t]] += column[t] * filter->present[t];
        for (size_t p = 0; p < season; p++)
            means[p] /= MAX(seen[p], 1);
        for (size_t t = 0; t < count; t++)
            column[t] -= means[places[t]];
    }
}

static void add_products(const double *columns, size_t width, size_t stride, size_t steps, double *sums)
{
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, (int)width, (int)steps, 1, columns, (int)stride, 1,
                sums, (int)width);
}

/* Fits the filter and the settled terms' coefficients in turn. `whitened` is scratch. */
static void settle_filter(Whitener *filter, const double *columns, size_t settled, const double *target,
                          double *whitened)
{
    size_t count = filter->count, width = settled + 1, chosen[EFFECT_MOST_TERMS];
    filter_fit(filter, target);
    for (size_t round = 0; round < ALTERNATIONS && settled > 0; round++) {
        for (size_t c = 0; c < width; c++)
            filter_apply(filter, c < settled ? columns + c * count : target, whitened + c * count);
        g_autofree double *sums = g_new0(double, (width * width));
        double coefficients[EFFECT_MOST_TERMS], *errors = whitened;
        add_products(whitened, width, count, count, sums);
        products_solve(sums, width, products_in_order(chosen), settled, NULL, NULL, coefficients);
        memcpy(errors, target, count * sizeof *errors);
        for (size_t c = 0; c < settled; c++)
            cblas_daxpy((int)count, -coefficients[c], columns + c * count, 1, errors, 1);
        filter_fit(filter, errors);
    }
}

static void add_by_fold(const ProductsPlan *plan, const double *whitened, int64_t first, size_t count,
                        double *sums)
{
    size_t width = plan->count + 1;
    int64_t block = (int64_t)plan->block;
    for (size_t t = 0, steps; t < count; t += steps) {
        int64_t index = first + (int64_t)t;
        size_t fold = (size_t)floor_modulo(floor_divide(index, block), (int64_t)plan->folds);
        steps = MIN((size_t)(block - floor_modulo(index, block)), count - t);
        add_products(whitened + t, width, count, steps, sums + fold * width * width);
    }
}

void products_measure(const ProductsPlan *plan, const Panel *panel, const Track *track, int64_t end,
                      size_t most, Products *products)
{
    size_t count = (size_t)CLAMP(end - track->first, 1, (int64_t)most), width = plan->count + 1;
    Surroundings around = {panel, {track, .index = end - 1}, .back = count};
    g_autofree double *columns = g_new(double, (2 * (width + 1 + MOST_SMOOTHERS) * count));
    double *target = columns + plan->count * count, *whitened = target + count,
           *room = whitened + width * count;
    Whitener filter = {count, .present = room, .used = room + count, .rates = room + 2 * count,
                       .foretold = room + (2 + MOST_SMOOTHERS) * count};
    memset(products->sums, 0, products_size(plan) * sizeof *products->sums);
    products->rows = 0;
    products->unit = effect_target_read(plan->rhythm, &around, target, products->week);
    filter_start(&filter, plan->rhythm, target);
    if (products->unit == 0 || filter.rows < LEAST_ROWS)
        return;
    for (size_t t = 0; t < count; t++)
        target[t] = isnan(target[t]) ? 0 : (target[t] - track->centre) / products->unit;
    effect_terms_fill(plan->rhythm, plan->terms, plan->count, &around, products->week, columns);
    remove_season(&filter, plan->rhythm, &around, columns, width);
    settle_filter(&filter, columns, plan->settled, target, whitened);
    for (size_t c = 0; c < width; c++)
        filter_apply(&filter, columns + c * count, whitened + c * count);
    if (!isfinite(dot_product(whitened, whitened, width * count)))
        return;
    add_by_fold(plan, whitened, end - (int64_t)count, count, products->sums);
    products->rows = (size_t)filter.rows;
}

static double product_of(const double *sums, size_t width, size_t a, size_t b)
{
    return sums[MAX(a, b) * width + MIN(a, b)];
}

void products_solve(const double *sums, size_t width, const size_t *chosen, size_t count, const double *prior,
                    const double *penalties, double *out)
{
    double matrix[EFFECT_MOST_TERMS * EFFECT_MOST_TERMS];
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j <= i; j++)
            matrix[i * count + j] = product_of(sums, width, chosen[i], chosen[j]);
        matrix[i * count + i] += prior ? penalties[i] : EFFECT_RIDGE;
        out[i] = product_of(sums, width, width - 1, chosen[i]) + (prior ? penalties[i] * prior[i] : 0);
    }
    solve_normal_equations(matrix, out, count);
}

double products_loss(const double *sums, size_t width, const size_t *chosen, size_t count,
                     const double *coefficients)
{
    double loss = sums[width * width - 1];
    for (size_t i = 0; i < count; i++) {
        double slope = coefficients[i] * product_of(sums, width, chosen[i], chosen[i]) -
                       2 * product_of(sums, width, width - 1, chosen[i]);
        for (size_t j = 0; j < i; j++)
            slope += 2 * coefficients[j] * product_of(sums, width, chosen[i], chosen[j]);
        loss += coefficients[i] * slope;
    }
    return loss;
}

const size_t *products_in_order(size_t chosen[EFFECT_MOST_TERMS])
{
    for (size_t k = 0; k < EFFECT_MOST_TERMS; k++)
        chosen[k] = k;
    return chosen;
}
