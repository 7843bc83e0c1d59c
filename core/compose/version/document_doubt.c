#include "core/compose/version/document_doubt.h"

#include "core/base/memory.h"

/* The shares that are tried are the usual one times the powers of SHARE_RATIO, up to SHARE_STEPS either way.
 */
#define USUAL_SHARE 0.15
#define SHARE_RATIO 1.5
#define SHARE_STEPS 7
#define PRIOR_STEPS 3.0 /* the deviation of the prior, in such steps */
#define WILDEST_ERROR 6 /* in half-widths of the band */
#define MOST_CELLS 20000

/* A held-out forecast. `miss` counts from the median, and is NaN if it tells nothing. */
typedef struct {
    double miss, half_width, moved;
} HeldCell;

static double half_width(const Marginal *marginal)
{
    return (marginal->knots[MARGINAL_HIGH] - marginal->knots[MARGINAL_LOW]) / 2;
}

static double widening(double half, double doubt)
{
    return half > 0 ? hypot(half, doubt) / half : 1;
}

void document_doubt_widen(Marginal *marginal, double doubt)
{
    double median = marginal->knots[MARGINAL_MEDIAN], factor = widening(half_width(marginal), doubt);
    for (size_t k = 0; k < MARGINAL_KNOTS; k++)
        marginal->knots[k] = median + factor * (marginal->knots[k] - median);
}

static void measure_cells(HeldCell *cells, const Calibration *calibration, const Backtest *backtest,
                          Points points, const double *moved)
{
    size_t horizon = backtest->horizon;
    g_autofree Marginal *marginals = g_new(Marginal, horizon);
    for (size_t o = 0, cell = 0; o < backtest->count; o++) {
        calibration_apply(calibration, backtest->panel, &backtest->origins[o],
                          (Points){horizon, points.mean + cell, points.doubt + cell}, horizon,
                          (Bounds){-INFINITY, INFINITY}, marginals);
        for (size_t step = 0; step < horizon; step++, cell++) {
            double half = half_width(&marginals[step]);
            double miss = backtest->actual[cell] - marginals[step].knots[MARGINAL_MEDIAN];
            cells[cell] = (HeldCell){half > 0 ? miss : NAN, half, moved[cell]};
        }
    }
}

/* Laplace's negative log likelihood of one error, at the scale that suits this share best. */
static double misfit(const HeldCell *cells, size_t count, double share)
{
    double errors = 0, logs = 0, seen = 0;
    for (size_t c = 0; c < count; c += 1 + count / MOST_CELLS) {
        if (isnan(cells[c].miss))
            continue;
        double factor = widening(cells[c].half_width, share * cells[c].moved);
        errors += fmin(fabs(cells[c].miss) / (factor * cells[c].half_width), WILDEST_ERROR);
        logs += log(factor);
        seen++;
    }
    return errors > 0 ? log(errors / seen) + logs / seen : 0;
}

static double likeliest_share(const HeldCell *cells, size_t count, double independent)
{
    double best = USUAL_SHARE, least = INFINITY;
    for (int step = -SHARE_STEPS; step <= SHARE_STEPS; step++) {
        double share = USUAL_SHARE * pow(SHARE_RATIO, step);
        double cost = independent * misfit(cells, count, share) + pow(step / PRIOR_STEPS, 2) / 2;
        best = cost < least ? share : best;
        least = fmin(cost, least);
    }
    return best;
}

bool document_doubt_fit(double *share, Calibration *calibration, const Backtest *backtest, Points points,
                        const double *moved, GError **error)
{
    size_t count = backtest->count * backtest->horizon;
    g_autofree HeldCell *cells = TRY_NEW(HeldCell, count, error);
    g_autofree double *actual = cells ? TRY_NEW(double, count, error) : NULL;
    if (!actual)
        return false;
    measure_cells(cells, calibration, backtest, points, moved);
    *share = likeliest_share(cells, count, backtest->independent);
    for (size_t c = 0; c < count; c++) {
        double explained = cells[c].miss * (1 - 1 / widening(cells[c].half_width, *share * cells[c].moved));
        actual[c] = backtest->actual[c] - (isnan(explained) ? 0 : explained);
    }
    Backtest left = *backtest;
    left.actual = actual;
    calibration_clear(calibration);
    return calibration_fit(calibration, &left, points, error);
}
