#include "core/models/arima/form.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

#include "core/base/simd.h"

Lanes *lanes_new(size_t count)
{
    return g_aligned_alloc(count + 1, sizeof(Lanes), sizeof(Lanes));
}

void lanes_release(Lanes **lanes)
{
    g_aligned_free(*lanes);
}

bool form_is_valid(const ArimaForm *form)
{
    const size_t *orders = form->orders;
    return form->period >= 1 && form->period <= ARIMA_MAX_PERIOD &&
           form->differences <= ARIMA_MAX_DIFFERENCES && form->seasonal_differences <= 1 &&
           MAX(orders[FACTOR_AR], orders[FACTOR_MA]) <= ARIMA_MAX_ORDER &&
           MAX(orders[FACTOR_SEASONAL_AR], orders[FACTOR_SEASONAL_MA]) <= ARIMA_MAX_SEASONAL_ORDER;
}

size_t form_parameter_count(const ArimaForm *form)
{
    size_t count = form->constants;
    for (size_t f = 0; f < FACTOR_COUNT; f++)
        count += form->orders[f];
    return count;
}

size_t form_lost_steps(const ArimaForm *form)
{
    return form->differences + form->seasonal_differences * form->period;
}

void form_add_ramp(const ArimaForm *form, double size, size_t first, size_t count, double *values)
{
    size_t lag = form_lost_steps(form);
    double level = lag ? 0 : size, slope = lag ? size / (double)lag : 0;
    for (size_t t = 0; t < count && size != 0; t++)
        values[t] += level + slope * (double)(first + t);
}

static size_t difference_lag(const ArimaForm *form, size_t round)
{
    return round < form->differences ? 1 : form->period;
}

size_t form_difference(const ArimaForm *form, double *values, size_t count)
{
    for (size_t round = 0; round < form->differences + form->seasonal_differences; round++) {
        size_t lag = difference_lag(form, round);
        count -= MIN(lag, count);
        for (size_t t = 0; t < count; t++)
            values[t] = values[t + lag] - values[t];
    }
    return count;
}

void form_integrate(const ArimaForm *form, double polynomial[ARIMA_MAX_LAGS])
{
    for (size_t round = 0; round < form->differences + form->seasonal_differences; round++)
        for (size_t k = ARIMA_MAX_LAGS - 1, lag = difference_lag(form, round); k >= lag; k--)
            polynomial[k] -= polynomial[k - lag];
}

/* The Durbin-Levinson recursion, from partials to out[order + 1]. */
VECTORISED static void expand_factor(const ArimaForm *form, const Lanes (*nudges)[ARIMA_MAX_ORDER],
                                     size_t factor, Lanes *out)
{
    out[0] = (Lanes){0} + 1;
    for (size_t k = 1; k <= form->orders[factor]; k++) {
        Lanes partial = form->partials[factor][k - 1] + (nudges ? nudges[factor][k - 1] : (Lanes){0});
        for (size_t low = 1, high = k - 1; low <= high; low++, high--) {
            Lanes a = out[low], b = out[high];
            out[low] = a - partial * b;
            out[high] = b - partial * a;
        }
        out[k] = -partial;
    }
}

VECTORISED static void expand_side(const ArimaForm *form, const Lanes (*nudges)[ARIMA_MAX_ORDER],
                                   size_t plain, size_t seasonal, LagPolynomial *out)
{
    Lanes near[ARIMA_MAX_ORDER + 1], far[ARIMA_MAX_ORDER + 1];
    expand_factor(form, nudges, plain, near);
    expand_factor(form, nudges, seasonal, far);
    out->degree = form->orders[plain] + form->period * form->orders[seasonal];
    memset(out->at, 0, (out->degree + 1) * sizeof *out->at);
    out->lag_count = 0;
    for (size_t j = form->orders[seasonal] + 1, shortest = SIZE_MAX; j-- > 0;)
        for (size_t k = form->orders[plain] + 1; k-- > 0;) {
            size_t lag = j * form->period + k;
            out->at[lag] += far[j] * near[k];
            if (lag > 0 && lag < shortest)
                shortest = out->lags[out->lag_count++] = lag;
        }
}

void arma_expand(const ArimaForm *form, const Lanes (*nudges)[ARIMA_MAX_ORDER], Arma *arma)
{
    expand_side(form, nudges, FACTOR_AR, FACTOR_SEASONAL_AR, &arma->ar);
    expand_side(form, nudges, FACTOR_MA, FACTOR_SEASONAL_MA, &arma->ma);
}

void arma_gather(const ArimaForm *forms, size_t count, Arma *arma)
{
    ArimaForm widest = {.period = forms[0].period};
    Lanes partials[FACTOR_COUNT][ARIMA_MAX_ORDER] = {0};
    for (size_t lane = 0; lane < count; lane++)
        for (size_t f = 0; f < FACTOR_COUNT; f++) {
            widest.orders[f] = MAX(widest.orders[f], forms[lane].orders[f]);
            for (size_t k = 0; k < forms[lane].orders[f]; k++)
                partials[f][k][lane] = forms[lane].partials[f][k];
        }
    arma_expand(&widest, partials, arma);
}

size_t arma_state_size(const Arma *arma)
{
    return MAX(arma->ar.degree, arma->ma.degree + 1);
}

/* out[count], count > degree: the autocovariances of 1 / ar(B), by running Levinson's recursion down to the
 * partials and up again. */
VECTORISED static void autoregression_covariances(const LagPolynomial *ar, size_t count, Lanes *out)
{
    Lanes work[ARIMA_MAX_LAGS], variance = (Lanes){0} + 1;
    memcpy(work, ar->at, (ar->degree + 1) * sizeof *work);
    for (size_t k = ar->degree; k > 0; k--) {
        Lanes last = work[k], growth = 1 / (1 - last * last);
        variance *= growth;
        for (size_t low = 1, high = k - 1; low <= high; low++, high--) {
            Lanes a = work[low], b = work[high];
            work[low] = (a - last * b) * growth;
            work[high] = (b - last * a) * growth;
        }
    }
    out[0] = variance;
    for (size_t k = 1; k <= ar->degree; k++) {
        Lanes last = work[k], sum = last * variance;
        for (size_t j = 1; j < k; j++)
            sum += work[k - j] * out[j];
        out[k] = -sum;
        variance *= 1 - last * last;
        for (size_t low = 1, high = k - 1; low <= high; low++, high--) {
            Lanes a = work[low], b = work[high];
            work[low] = a + last * b;
            work[high] = b + last * a;
        }
    }
    for (size_t k = ar->degree + 1; k < count; k++) {
        Lanes sum = {0};
        for (size_t j = 0; j < ar->lag_count; j++)
            sum -= ar->at[ar->lags[j]] * out[k - ar->lags[j]];
        out[k] = sum;
    }
}

void lag_polynomial_lane(const LagPolynomial *polynomial, size_t lane, double out[ARIMA_MAX_LAGS])
{
    for (size_t k = 0; k < ARIMA_MAX_LAGS; k++)
        out[k] = k <= polynomial->degree ? polynomial->at[k][lane] : 0;
}

VECTORISED void lag_polynomial_multiply(const LagPolynomial *by, Lanes *values, size_t count)
{
    for (size_t k = count; k-- > 0;) {
        Lanes sum = values[k];
        for (size_t j = by->lag_count; j-- > 0 && by->lags[j] <= k;)
            sum += by->at[by->lags[j]] * values[k - by->lags[j]];
        values[k] = sum;
    }
}

VECTORISED void arma_state_covariance(const Arma *arma, Lanes *out)
{
    const LagPolynomial *ma = &arma->ma;
    size_t size = arma_state_size(arma);
    /* The autocovariances of w are those of the autoregression times ma(B) ma(1 / B). */
    Lanes pure[2 * ARIMA_MAX_LAGS], mixed[2 * ARIMA_MAX_LAGS];
    autoregression_covariances(&arma->ar, size + ma->degree + 1, pure);
    for (size_t k = 0; k < size + ma->degree; k++) {
        ptrdiff_t lag = (ptrdiff_t)k - (ptrdiff_t)ma->degree;
        Lanes sum = pure[ABS(lag)];
        for (size_t j = 0; j < ma->lag_count; j++)
            sum += ma->at[ma->lags[j]] * pure[ABS(lag + (ptrdiff_t)ma->lags[j])];
        mixed[k] = sum;
    }
    lag_polynomial_multiply(ma, mixed, size + ma->degree);
    memcpy(out, mixed + ma->degree, size * sizeof *out);
    lag_polynomial_multiply(&arma->ar, out, size);
    out[size] = (Lanes){0};
}
