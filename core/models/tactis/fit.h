/* Trains a `tactis` model: its frames, its marginals, their widening, and its copula. */
#pragma once

#include "core/models/tactis/parts.h"

bool tactis_fit(const FitTask *task, Tactis *tactis, GError **error);
