#include "core/models/arima/filter.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "core/base/simd.h"
#include "core/models/arima/kalman.h"

/* Once the innovations' variance is this close to the shocks', the gain no longer changes. */
#define SETTLED 1e-10
#define STEPS_BETWEEN_CHECKS 8

bool has_gaps(const double *values, size_t count)
{
    for (size_t t = 0; t < count; t++)
        if (isnan(values[t]))
            return true;
    return false;
}

VECTORISED static void whiten_conditionally(const ArimaForm *form, const Arma *arma, Lanes *values,
                                            size_t count, Whitened *out)
{
    lag_polynomial_multiply(&arma->ar, values, count);
    const LagPolynomial *ma = &arma->ma;
    for (size_t t = 0; t < count; t++) {
        Lanes shock = values[t];
        for (size_t j = 0; j < ma->lag_count; j++)
            if (ma->lags[j] <= t)
                shock -= ma->at[ma->lags[j]] * values[t - ma->lags[j]];
        values[t] = shock;
    }
    /* The same steps are left out whatever the orders, so that their likelihoods can be compared. */
    size_t skipped = MIN(ARIMA_MAX_ORDER + form->period, count / 4);
    memset(values, 0, skipped * sizeof *values);
    *out = (Whitened){.count = count - skipped};
}

/* Morf, Sidhu and Kailath (1974): from a stationary start the state's covariance changes by a matrix of rank
 * one at each step, so that only the vector `change` need be carried. state[ARIMA_MAX_LAGS] ends as the
 * prediction for the next step. */
VECTORISED static void whiten_exactly(const Arma *arma, Lanes *values, size_t count, Lanes *state,
                                      Whitened *out)
{
    size_t size = arma_state_size(arma);
    Lanes covariance[ARIMA_MAX_LAGS], change[ARIMA_MAX_LAGS], ar[ARIMA_MAX_LAGS], *gain = covariance + 1;
    arma_state_covariance(arma, covariance);
    Lanes variance = covariance[0], determinant = (Lanes){0} + 1, precision, weight;
    for (size_t k = 0; k < size; k++) {
        ar[k] = k < arma->ar.degree ? -arma->ar.at[k + 1] : (Lanes){0};
        change[k] = gain[k] + ar[k] * variance;
        state[k] = (Lanes){0};
    }
    state[size] = change[size] = (Lanes){0};
    size_t t = 0;
    for (bool settled = false; t < count && !settled; t++) {
        precision = 1 / variance;
        Lanes value = values[t], miss = value - state[0], pull = miss * precision;
        Lanes lead = change[0], turn = lead * precision;
        for (size_t k = 0; k < size; k++) {
            Lanes old_gain = gain[k], next = change[k + 1];
            state[k] = state[k + 1] + ar[k] * value + old_gain * pull;
            gain[k] = old_gain - turn * next;
            change[k] = next - turn * old_gain;
        }
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++)
            weight[lane] = sqrt(precision[lane]);
        values[t] = miss * weight;
        determinant *= variance;
        variance -= turn * lead;
        settled = t % STEPS_BETWEEN_CHECKS == 0 && t >= size && variance[0] < 1 + SETTLED;
    }
    for (; t < count; t++) {
        Lanes value = values[t], miss = value - state[0];
        for (size_t k = 0; k < size; k++)
            state[k] = state[k + 1] + ar[k] * value + gain[k] * miss;
        values[t] = miss;
    }
    out->count = count;
    for (size_t lane = 0; lane < LANES; lane++)
        out->log_determinant[lane] = log(determinant[lane]);
}

static void whiten_gapped(const ArimaForm *form, const Arma *arma, size_t models, Lanes *values, size_t count,
                          Whitened *out)
{
    Lanes state[ARIMA_MAX_LAGS];
    LANES_AUTO Lanes *given = memcpy(lanes_new(count), values, count * sizeof *values);
    LANES_AUTO Lanes *work = lanes_new(count);
    kalman_whiten(form, arma, 0, values, count, state, out);
    for (size_t lane = 1; lane < models; lane++) {
        Whitened other;
        kalman_whiten(form, arma, lane, memcpy(work, given, count * sizeof *work), count, state, &other);
        out->log_determinant[lane] = other.log_determinant[lane];
        for (size_t t = 0; t < count; t++)
            values[t][lane] = work[t][lane];
    }
}

void filter_whiten(FilterType type, const ArimaForm *form, const Arma *arma, size_t models, Lanes *values,
                   size_t count, Whitened *out)
{
    Lanes state[ARIMA_MAX_LAGS];
    if (type == FILTER_CONDITIONAL)
        whiten_conditionally(form, arma, values, count, out);
    else if (type == FILTER_EXACT)
        whiten_exactly(arma, values, count, state, out);
    else
        whiten_gapped(form, arma, models, values, count, out);
}

/* Divides by the polynomial the series that goes on from values[first], up to values[end - 1]. */
static void unroll(const double *polynomial, size_t degree, double *values, size_t first, size_t end)
{
    for (size_t t = first; t < end; t++)
        for (size_t lag = MIN(degree, t); lag > 0; lag--)
            values[t] -= polynomial[lag] * values[t - lag];
}

void filter_forecast(const ArimaForm *form, const double *values, size_t count, size_t steps, double *mean)
{
    size_t lost = form_lost_steps(form);
    bool gapped = count <= lost || has_gaps(values, count);
    g_autofree double *path = g_new0(double, count + steps);
    double *ahead = path + count;
    for (size_t t = 0; t < count; t++)
        path[t] = values[t] - form->constant * form_ramp(form, t);
    g_autofree double *input = g_memdup2(path, count * sizeof *path);
    size_t length = gapped ? count : form_difference(form, input, count);
    LANES_AUTO Lanes *lanes = lanes_new(length);
    for (size_t t = 0; t < length; t++)
        lanes[t] = (Lanes){0} + input[t];

    Arma arma;
    arma_expand(form, NULL, &arma);
    Lanes state[ARIMA_MAX_LAGS] = {0};
    double ar[ARIMA_MAX_LAGS], differences[ARIMA_MAX_LAGS] = {1};
    lag_polynomial_lane(&arma.ar, 0, ar);
    if (gapped)
        kalman_whiten(form, &arma, 0, lanes, length, state, &(Whitened){0});
    else
        whiten_exactly(&arma, lanes, length, state, &(Whitened){0});
    for (size_t k = 0; k < MIN(steps, ARIMA_MAX_LAGS); k++)
        ahead[k] = state[k][0];
    unroll(ar, arma.ar.degree, ahead, 0, steps);
    form_integrate(form, differences);
    /* The Kalman filter's state has the last levels in it already. */
    if (gapped)
        unroll(differences, lost, ahead, 0, steps);
    else
        unroll(differences, lost, path, count, count + steps);
    for (size_t k = 0; k < steps; k++)
        mean[k] = ahead[k] + form->constant * form_ramp(form, count + k);
}
