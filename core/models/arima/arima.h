/* The kind `arima`: a seasonal ARIMA for each series, with Fourier terms for long and second seasons. */
#pragma once

#include "core/models/local/local.h"

extern const LocalMethod arima_method;
extern const ModelKind arima_kind;
