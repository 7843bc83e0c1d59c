/* The Kalman filter of an ARIMA in Harvey's form, with the differences in its state, for series with gaps. */
#pragma once

#include "core/models/arima/filter.h"

/* As filter_whiten, putting every lane of the values through the model in `lane`. state[ARIMA_MAX_LAGS] ends
 * as the prediction for the next step. */
void arima_whiten(const ArimaForm *form, const Arma *arma, size_t lane, Lanes *values, size_t count,
                  Lanes *state, Whitened *out);
