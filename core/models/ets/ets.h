/* Exponential smoothing, fitted to each series by itself: docs/kinds/ets.md. */
#pragma once

#include "core/models/local/local.h"

enum { ETS_ERROR, ETS_TREND, ETS_SEASON, ETS_AVERAGE };

extern const LocalMethod ets_method;
extern const ModelKind ets_kind;
