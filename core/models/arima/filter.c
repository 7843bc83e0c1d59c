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

static bool is_settled(const Lanes *variance)
{
    for (size_t lane = 0; lane < LANES; lane++)
        if ((*variance)[lane] > 1 + SETTLED)
            return false;
    return true;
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
        settled = t % STEPS_BETWEEN_CHECKS == 0 && t >= size && is_settled(&variance);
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
    arima_whiten(form, arma, 0, values, count, state, out);
    for (size_t lane = 1; lane < models; lane++) {
        Whitened other;
        arima_whiten(form, arma, lane, memcpy(work, given, count * sizeof *work), count, state, &other);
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
    size_t lags[ARIMA_MAX_LAGS], lag_count = 0;
    for (size_t lag = degree; lag > 0; lag--)
        if (polynomial[lag] != 0)
            lags[lag_count++] = lag;
    for (size_t t = first; t < end; t++) {
        double sum = values[t];
        for (size_t j = 0; j < lag_count; j++)
            sum -= lags[j] <= t ? polynomial[lags[j]] * values[t - lags[j]] : 0;
        values[t] = sum;
    }
}

/* Fills path[count..count + steps] from the state in one lane. The differences are undone from the values at
 * `known` on: `count` if the state has the last levels in it already, or else 0. */
static void extend(const ArimaForm *form, const Arma *arma, const Lanes *state, size_t lane, double *path,
                   size_t known, size_t count, size_t steps)
{
    double ar[ARIMA_MAX_LAGS], differences[ARIMA_MAX_LAGS] = {1};
    lag_polynomial_lane(&arma->ar, lane, ar);
    form_integrate(form, differences);
    size_t lost = form_lost_steps(form),
           size = MAX(arma_state_size(arma), known ? arma->ar.degree + lost : 0);
    for (size_t k = 0; k < steps; k++)
        path[count + k] = k < size ? state[k][lane] : 0;
    unroll(ar, arma->ar.degree, path + count, 0, steps);
    unroll(differences, lost, path + known, count - known, count - known + steps);
}

static void forecast_gapped(const ArimaForm *form, double *path, size_t count, size_t steps)
{
    Arma arma;
    arma_expand(form, NULL, &arma);
    Lanes state[ARIMA_MAX_LAGS];
    LANES_AUTO Lanes *lanes = lanes_new(count);
    for (size_t t = 0; t < count; t++)
        lanes[t] = (Lanes){0} + path[t];
    arima_whiten(form, &arma, 0, lanes, count, state, &(Whitened){0});
    extend(form, &arma, state, 0, path, count, count, steps);
}

/* All the forms share one pass over the newest `length` differences. paths[form_count][count + steps] */
static void forecast_together(const ArimaForm *forms, size_t form_count, double *paths, size_t count,
                              size_t length, size_t steps)
{
    LANES_AUTO Lanes *lanes = memset(lanes_new(length), 0, length * sizeof(Lanes));
    g_autofree double *changes = g_new(double, count);
    for (size_t f = 0; f < form_count; f++) {
        memcpy(changes, paths + f * (count + steps), count * sizeof *changes);
        size_t first = form_difference(&forms[f], changes, count) - length;
        for (size_t t = 0; t < length; t++)
            lanes[t][f] = changes[first + t];
    }
    Arma arma;
    arma_gather(forms, form_count, &arma);
    Lanes state[ARIMA_MAX_LAGS];
    whiten_exactly(&arma, lanes, length, state, &(Whitened){0});
    for (size_t f = 0; f < form_count; f++)
        extend(&forms[f], &arma, state, f, paths + f * (count + steps), 0, count, steps);
}

void filter_forecast(const ArimaForm *forms, size_t form_count, const double *values, size_t count,
                     size_t steps, double *means)
{
    size_t lost = 0, span = count + steps;
    g_autofree double *paths = g_new(double, form_count *span);
    for (size_t f = 0; f < form_count; f++) {
        lost = MAX(lost, form_lost_steps(&forms[f]));
        memcpy(paths + f * span, values, count * sizeof *values);
        form_add_ramp(&forms[f], -forms[f].constant, 0, count, paths + f * span);
    }
    bool gapped = count <= lost || has_gaps(values, count);
    if (!gapped)
        forecast_together(forms, form_count, paths, count, count - lost, steps);
    for (size_t f = 0; f < form_count; f++) {
        if (gapped)
            forecast_gapped(&forms[f], paths + f * span, count, steps);
        memcpy(means + f * steps, paths + f * span + count, steps * sizeof *means);
        form_add_ramp(&forms[f], forms[f].constant, count, steps, means + f * steps);
    }
}
