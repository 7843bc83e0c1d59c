/* Demand with many zeros: the chance of a sale at each step, and a distribution of its size. */
#pragma once

#include "core/models/model.h"

extern const ModelKind intermittent_kind;
