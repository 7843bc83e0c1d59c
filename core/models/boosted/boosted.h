/* Gradient-boosted trees shared by all series and steps, which correct a linear forecast. */
#pragma once

#include "core/models/model.h"

extern const ModelKind boosted_kind;
