/* Given alpha, forecasts are linear in the first level and in the drift, so least squares gives those two,
 * and only alpha is searched for: eight values a pass, on ever finer grids. */
#include "core/models/theta/lines.h"

#include "core/base/simd.h"
#include "core/models/local/lanes.h"

#define LOWEST_ALPHA 0.1
#define HIGHEST_ALPHA 0.99
#define GRIDS 3

/* Keeps fading terms out of the subnormal numbers, which are slow, and divisions away from 0. */
#define TINY 1e-100

/* A least-squares line that grows by a point at a time. */
typedef struct {
    double count, times, values, squares, products;
} Regression;

typedef struct {
    double intercept, slope;
} Line;

/* Smoothing from a first level of 0, in which `fade` is the first level's share and `lag` the slope's. */
typedef struct {
    Lanes level, fade, lag;
    /* Sums of products of the miss, the fade, and the term that the drift multiplies. */
    Lanes miss_miss, miss_fade, miss_term, fade_fade, fade_term, term_term;
    double count;
    Regression regression;
} Pass;

static inline void regression_add(Regression *regression, size_t t, double value)
{
    double time = (double)t + 1;
    regression->count++;
    regression->times += time;
    regression->values += value;
    regression->squares += time * time;
    regression->products += time * value;
}

static inline Line regression_line(const Regression *sums)
{
    double spread = sums->count * sums->squares - sums->times * sums->times;
    double slope = sums->count > 1 ? (sums->count * sums->products - sums->times * sums->values) / spread : 0;
    return (Line){(sums->values - slope * sums->times) / sums->count, slope};
}

static Line line_through(Stretch series)
{
    Regression regression = {0};
    for (size_t t = 0; t < series.count; t++)
        if (!isnan(series.values[t]))
            regression_add(&regression, t, series.values[t]);
    return regression_line(&regression);
}

G_ALWAYS_INLINE static inline void count_misses(Pass *pass, double value, Line line)
{
    pass->count++;
    FOR_LANES
    {
        double miss = value - pass->level[lane], fade = pass->fade[lane];
        double term = fade * line.intercept + pass->lag[lane] * line.slope;
        pass->miss_miss[lane] += miss * miss;
        pass->miss_fade[lane] += miss * fade;
        pass->miss_term[lane] += miss * term;
        pass->fade_fade[lane] += fade * fade;
        pass->fade_term[lane] += fade * term;
        pass->term_term[lane] += term * term;
    }
}

/* `fixed` is the line, or NULL for a dynamic one, whose errors count once it has two points. */
VECTORISED static void run_pass(const Lanes alphas, Stretch series, const Line *fixed, Pass *out)
{
    Pass pass = {0};
    lanes_fill(pass.fade, 1);
    lanes_fill(pass.lag, 1);
    for (size_t t = 0; t < series.count; t++) {
        double value = series.values[t];
        if (isnan(value)) {
            FOR_LANES
            pass.lag[lane]++;
            continue;
        }
        if (fixed || pass.regression.count >= 2)
            count_misses(&pass, value, fixed ? *fixed : regression_line(&pass.regression));
        regression_add(&pass.regression, t, value);
        FOR_LANES
        {
            double keep = 1 - alphas[lane];
            pass.level[lane] = keep * pass.level[lane] + alphas[lane] * value;
            pass.fade[lane] = keep * pass.fade[lane] + TINY;
            pass.lag[lane] = keep * pass.lag[lane] + 1;
        }
    }
    *out = pass;
}

/* The least squared error of a lane. Estimates a `drift` that is NaN. */
static double solve_lane(const Pass *pass, size_t lane, double *drift)
{
    double fade = pass->fade_fade[lane] + TINY;
    double misses = pass->miss_miss[lane] - pass->miss_fade[lane] * pass->miss_fade[lane] / fade;
    double both = pass->miss_term[lane] - pass->miss_fade[lane] * pass->fade_term[lane] / fade;
    double terms = pass->term_term[lane] - pass->fade_term[lane] * pass->fade_term[lane] / fade;
    if (isnan(*drift))
        *drift = fmin(fmax(both / (terms + TINY), 0), 1);
    return misses - 2 * *drift * both + *drift * *drift * terms;
}

Theta lines_fit(Stretch series, bool is_dynamic, double drift)
{
    Line line = line_through(series);
    Theta best = {HIGHEST_ALPHA, 0};
    double low = LOWEST_ALPHA, high = HIGHEST_ALPHA, least = INFINITY;
    for (size_t grid = 0; grid < GRIDS; grid++) {
        double spacing = (high - low) / (LANES - 1);
        Lanes alphas;
        for (size_t lane = 0; lane < LANES; lane++)
            alphas[lane] = low + spacing * (double)lane;
        Pass pass;
        run_pass(alphas, series, is_dynamic ? NULL : &line, &pass);
        for (size_t lane = 0; lane < LANES; lane++) {
            Theta theta = {alphas[lane], drift};
            double squares = solve_lane(&pass, lane, &theta.drift);
            /* A tie, as on a constant, goes to the alpha that is quickest to follow a later change. */
            if (squares <= least) {
                least = squares;
                best = theta;
            }
        }
        low = fmax(best.alpha - 0.7 * spacing, LOWEST_ALPHA);
        high = fmin(best.alpha + 0.7 * spacing, HIGHEST_ALPHA);
    }
    return best;
}

void lines_forecast(Theta theta, Stretch series, bool is_dynamic, double weight, size_t steps, double *mean)
{
    Line line = line_through(series);
    Lanes alphas;
    lanes_fill(alphas, theta.alpha);
    Pass pass;
    run_pass(alphas, series, is_dynamic ? NULL : &line, &pass);
    double first_level = pass.count > 0
                             ? (pass.miss_fade[0] - theta.drift * pass.fade_term[0]) / pass.fade_fade[0]
                             : (1 - theta.drift) * line.intercept;
    double fade = pass.fade[0], lag = pass.lag[0], level = pass.level[0] + fade * first_level,
           keep = 1 - theta.alpha;
    /* Each forecast is taken as the next value. */
    for (size_t step = 0; step < steps; step++) {
        double value = level + theta.drift * (fade * line.intercept + lag * line.slope);
        mean[step] += weight * value;
        level = keep * level + theta.alpha * value;
        fade = keep * fade + TINY;
        lag = keep * lag + 1;
        if (is_dynamic) {
            regression_add(&pass.regression, series.count + step, value);
            line = regression_line(&pass.regression);
        }
    }
}
