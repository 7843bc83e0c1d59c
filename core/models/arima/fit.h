/* Chooses and fits the ARIMA of one series. */
#pragma once

#include "core/models/arima/form.h"
#include "core/models/arima/fourier.h"
#include "core/models/arima/scale.h"

/* The positions of the kind's params. The first five are the dimensions of the search. */
enum {
    ARIMA_PARAM_CONSTANT = FACTOR_COUNT,
    ARIMA_PARAM_DIFFERENCES,
    ARIMA_PARAM_SEASONAL_DIFFERENCES,
    ARIMA_PARAM_TRANSFORM,
    ARIMA_PARAM_COUNT
};

#define ARIMA_MAX_FORMS LANES
/* Only this many of the newest steps choose the orders and coefficients; all of them fit the waves. */
#define ARIMA_MAX_STEPS 1500
/* Up to this length the search can afford the exact likelihood, and the conditional one is too rough. */
#define ARIMA_MAX_EXACT_SEARCH 200

/* A series' record. scaled value = waves + ARIMA error. */
typedef struct {
    ArimaScale scale;
    Fourier fourier;
    size_t searched_steps; /* the series' length when the orders were chosen */
    size_t form_count;
    ArimaForm forms[ARIMA_MAX_FORMS]; /* the chosen one first */
    double weights[ARIMA_MAX_FORMS];  /* in the forecast; they add up to 1 */
} ArimaFit;

/* The season that the seasonal lags cover; 1 if none. */
size_t arima_period(const LocalSettings *settings);
/* `previous` is NULL, or the fit to an earlier part of the series. False if the series is too short. */
bool arima_fit(const LocalSettings *settings, Stretch series, const ArimaFit *previous, ArimaFit *fit);
