/* A made-up kind with `infer` whose answers are known, for data that counts single steps. Each series is a
 * Brownian motion of unit variance a step, shifted by the spec's seed and by the last known covariate. Any
 * two draws correlate at one half. It declines a series of fewer than three points. For one thread. */
#pragma once

#include "core/models/model.h"

#define BRIDGE_PER_SERIES 1e-3 /* each series in the panel shifts the mean by this much */
#define BRIDGE_LOG 4096

extern const ModelKind bridge_kind;
/* How many questions it was asked, and the `until` of each. */
extern size_t bridge_questions;
extern int64_t bridge_untils[BRIDGE_LOG];
