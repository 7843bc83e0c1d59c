/* The baseline of every report, and the stand-in for series that another kind cannot forecast: it answers
 * whenever there is one value before the origin. */
#pragma once

#include "core/models/model.h"

extern const ModelKind seasonal_naive_kind;
