/* The orders and coefficients of a seasonal ARIMA, and the lag polynomials that they make. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define ARIMA_MAX_ORDER 5
#define ARIMA_MAX_SEASONAL_ORDER 2
#define ARIMA_MAX_DIFFERENCES 2
#define ARIMA_MAX_PERIOD 48
/* Room for the coefficients of any polynomial, also times the differences, and for a zero after them. */
#define ARIMA_MAX_LAGS \
    (ARIMA_MAX_ORDER + ARIMA_MAX_DIFFERENCES + (ARIMA_MAX_SEASONAL_ORDER + 1) * ARIMA_MAX_PERIOD + 2)

/* The recursions over time cannot be vectorised, so the vector unit runs several of them side by side: a
 * model and its nudged copies, which give a Jacobian, one model on several regressors, or the models of an
 * average. */
#define LANES 8
typedef double Lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(LANES * sizeof(double))));

/* Uninitialised; for a variable declared with LANES_AUTO. */
Lanes *lanes_new(size_t count);
void lanes_release(Lanes **lanes);
#define LANES_AUTO __attribute__((cleanup(lanes_release)))

enum { FACTOR_AR, FACTOR_MA, FACTOR_SEASONAL_AR, FACTOR_SEASONAL_MA, FACTOR_COUNT };

typedef struct {
    size_t period; /* 1 without a season */
    size_t differences, seasonal_differences;
    size_t orders[FACTOR_COUNT];
    /* Each factor is held as partial autocorrelations, 0 past its order. Any inside (-1, 1) make it
     * stationary or invertible (Jones 1980). */
    double partials[FACTOR_COUNT][ARIMA_MAX_ORDER];
    size_t constants; /* 0 or 1 */
    double constant;  /* the mean of the differenced series */
} ArimaForm;

/* Whether the sizes are within the limits above. */
bool form_is_valid(const ArimaForm *form);
size_t form_parameter_count(const ArimaForm *form);
/* How many steps the differences use up. */
size_t form_lost_steps(const ArimaForm *form);
/* Adds to values[count], from step `first` on, a curve whose differences are `size`. For forms with at most
 * one difference, or a size of 0. */
void form_add_ramp(const ArimaForm *form, double size, size_t first, size_t count, double *values);
/* Differences in place, moving the results to the front. Returns their number. */
size_t form_difference(const ArimaForm *form, double *values, size_t count);
/* Multiplies a zero-padded polynomial by the differences. */
void form_integrate(const ArimaForm *form, double polynomial[ARIMA_MAX_LAGS]);

/* 1 + at[1] B + ... + at[degree] B^degree. Nothing is set past `degree`. */
typedef struct {
    Lanes at[ARIMA_MAX_LAGS];
    size_t degree;
    /* The lags above 0 whose coefficients can differ from 0, the shortest last. */
    size_t lags[(ARIMA_MAX_ORDER + 1) * (ARIMA_MAX_SEASONAL_ORDER + 1)];
    size_t lag_count;
} LagPolynomial;

/* One lane's coefficients, padded with zeros. */
void lag_polynomial_lane(const LagPolynomial *polynomial, size_t lane, double out[ARIMA_MAX_LAGS]);
/* In place, taking the values before the first as 0. */
void lag_polynomial_multiply(const LagPolynomial *by, Lanes *values, size_t count);

/* ar(B) w = ma(B) e, in each lane. */
typedef struct {
    LagPolynomial ar, ma;
} Arma;

/* `nudges`, unless NULL, are added to the partials. */
void arma_expand(const ArimaForm *form, const Lanes (*nudges)[ARIMA_MAX_ORDER], Arma *arma);
/* Puts forms[count], at most LANES and of one period, in the first lanes. */
void arma_gather(const ArimaForm *forms, size_t count, Arma *arma);
/* The length of the state in Harvey's form. */
size_t arma_state_size(const Arma *arma);
/* out[state size + 1]: the stationary covariance of the state with w, for shocks of variance 1, then 0. */
void arma_state_covariance(const Arma *arma, Lanes *out);
