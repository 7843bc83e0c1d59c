/* `additive`: the Prophet model (Taylor and Letham 2018), with its recent residuals carried forward. */
#pragma once

#include "core/models/local/local.h"

extern const LocalMethod additive_method;
extern const ModelKind additive_kind;
