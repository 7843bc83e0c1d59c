#include "core/models/arima/kalman.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "core/base/simd.h"

/* The prior variance of the levels that the differences start from, in units of the shocks'. */
#define DIFFUSE 1e7
#define STILL_DIFFUSE 1e4
#define SETTLED 1e-7

typedef struct {
    size_t size, stride;
    double ar[ARIMA_MAX_LAGS], ma[ARIMA_MAX_LAGS]; /* `ar` times the differences */
    /* [size + 1][stride]. Row i holds the covariances of element i with elements i, i + 1, ..., then zeros.
     * A step moves each covariance up its diagonal, which here is straight up by one row. */
    Lanes *bands;
} Kalman;

static double *band(const Kalman *kalman, size_t row)
{
    return (double *)(kalman->bands + row * kalman->stride);
}

/* Solves P = T P T' + ma ma' from its last row up, given its first. */
static void start_stationary(const Kalman *kalman, const Arma *arma, size_t lane)
{
    Lanes first[ARIMA_MAX_LAGS];
    arma_state_covariance(arma, first);
    const double *ar = kalman->ar + 1, *ma = kalman->ma;
    for (size_t size = arma_state_size(arma), i = size; i-- > 0;)
        for (size_t j = i; j < size; j++)
            band(kalman, i)[j - i] = band(kalman, i + 1)[j - i] + ma[i] * ma[j] +
                                     ar[i] * ar[j] * first[0][lane] - ar[i] * first[j + 1][lane] -
                                     ar[j] * first[i + 1][lane];
}

/* Each unknown starting level adds a shifted copy of the autoregression's polynomial to the state. */
static void add_diffuse(const Kalman *kalman, const LagPolynomial *ar, size_t levels)
{
    for (size_t i = 0; i <= ar->degree; i++)
        for (size_t j = i; j <= ar->degree && kalman->ar[i] != 0; j++)
            for (size_t shift = 0; shift < levels && kalman->ar[j] != 0; shift++)
                band(kalman, i + shift)[j - i] += DIFFUSE * kalman->ar[i] * kalman->ar[j];
}

static void kalman_start(Kalman *kalman, const ArimaForm *form, const Arma *arma, size_t lane)
{
    size_t lost = form_lost_steps(form);
    kalman->size = MAX(arma_state_size(arma), arma->ar.degree + lost);
    kalman->stride = kalman->size / LANES + 1;
    size_t cells = (kalman->size + 1) * kalman->stride;
    kalman->bands = memset(lanes_new(cells), 0, cells * sizeof(Lanes));
    lag_polynomial_lane(&arma->ar, lane, kalman->ar);
    lag_polynomial_lane(&arma->ma, lane, kalman->ma);
    start_stationary(kalman, arma, lane);
    add_diffuse(kalman, &arma->ar, lost);
    form_integrate(form, kalman->ar);
}

/* Moves the covariance on by a step. `lead` is its first row; at a gap, what observing would have removed
 * stays, and is carried forward by the autoregression. */
VECTORISED static void advance_covariance(const Kalman *kalman, const double *lead, bool is_gap)
{
    double ma[ARIMA_MAX_LAGS + LANES] = {0}, carried[ARIMA_MAX_LAGS + LANES] = {0}, precision = 1 / lead[0];
    size_t size = kalman->size;
    memcpy(ma, kalman->ma, size * sizeof *ma);
    for (size_t i = 0; i < size && is_gap; i++)
        carried[i] = lead[i + 1] - kalman->ar[i + 1] * lead[0];
    for (size_t i = 0; i < size; i++) {
        Lanes *row = kalman->bands + i * kalman->stride, shocks, known, kept;
        double gain = lead[i + 1] * precision, carry = carried[i] * precision, shock = ma[i];
        for (size_t block = 0, j = i; j < size; block++, j += LANES) {
            memcpy(&shocks, ma + j, sizeof shocks);
            memcpy(&known, lead + j + 1, sizeof known);
            Lanes sum = row[kalman->stride + block] + shock * shocks - gain * known;
            if (is_gap) {
                memcpy(&kept, carried + j, sizeof kept);
                sum += carry * kept;
            }
            row[block] = sum;
        }
    }
}

VECTORISED void arima_whiten(const ArimaForm *form, const Arma *arma, size_t lane, Lanes *values,
                             size_t count, Lanes *state, Whitened *out)
{
    Kalman kalman;
    kalman_start(&kalman, form, arma, lane);
    memset(state, 0, (kalman.size + 1) * sizeof *state);
    *out = (Whitened){0};
    double lead[ARIMA_MAX_LAGS + LANES] = {0};
    for (size_t t = 0, unknown = form_lost_steps(form), run = 0; t < count; t++) {
        memcpy(lead, band(&kalman, 0), kalman.size * sizeof *lead);
        bool is_gap = isnan(values[t][0]), is_diffuse = !is_gap && unknown > 0 && lead[0] > STILL_DIFFUSE;
        Lanes value = is_gap ? state[0] : values[t], miss = value - state[0], pull = miss * (1 / lead[0]);
        for (size_t k = 0; k < kalman.size; k++)
            state[k] = state[k + 1] - kalman.ar[k + 1] * value + lead[k + 1] * pull;
        unknown -= is_diffuse;
        values[t] = (Lanes){0};
        if (!is_gap && !is_diffuse) {
            values[t] = miss * (1 / sqrt(lead[0]));
            out->log_determinant += log(lead[0]);
            out->count++;
        }
        run = !is_gap && lead[0] < 1 + SETTLED ? run + 1 : 0;
        if (run <= kalman.size)
            advance_covariance(&kalman, lead, is_gap);
    }
    lanes_release(&kalman.bands);
}
