/* Folds over items. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"

/* Deals the cases out in the order of their labels, so that every fold gets its share of each class, or of
 * each range of a number. Returns [count] numbers below `folds`, for g_free. */
uint8_t *outcome_folds_deal(const double *labels, size_t count, size_t folds, uint64_t seed, GError **error);
