/* Trees on what ETS, ARIMA and the additive model make of each of a case's own series, and on attributes. */
#pragma once

#include "core/models/outcome/column_source.h"

extern const ColumnSource heuristic_source;
extern const Learner heuristics_learner;
