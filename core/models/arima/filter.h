/* Innovations and forecasts of an ARIMA at given coefficients. */
#pragma once

#include "core/models/arima/form.h"

typedef enum {
    FILTER_CONDITIONAL, /* of differenced values, taking those before the first as 0 */
    FILTER_EXACT,       /* of differenced values, by the Chandrasekhar recursions */
    FILTER_GAPPED,      /* of undifferenced values with NaNs, by the Kalman filter; exact too, but slower */
} FilterType;

typedef struct {
    Lanes log_determinant; /* the sum of the logs of the innovations' variances, in units of the shocks' */
    size_t count;          /* the innovations that enter the likelihood */
} Whitened;

/* Replaces values[count] with their innovations, scaled to the shocks' variance, or with 0 where there is
 * none. The first `models` lanes of `arma` differ, and the later lanes of the result are then of no use; with
 * 1, every lane of the values goes through the same model. Lane 0 tells where the gaps are. */
void filter_whiten(FilterType type, const ArimaForm *form, const Arma *arma, size_t models, Lanes *values,
                   size_t count, Whitened *out);

/* means[form_count][steps] after the undifferenced values, which may be NaN and have the forms' constants in
 * them. The forms, at most LANES, have one period. */
void filter_forecast(const ArimaForm *forms, size_t form_count, const double *values, size_t count,
                     size_t steps, double *means);

bool has_gaps(const double *values, size_t count);
