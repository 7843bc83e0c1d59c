/* One linear map from the last steps to the next ones, shared by all series and solved in closed form. */
#pragma once

#include "core/models/model.h"

extern const ModelKind linear_kind;
/* The same without covariates, for other kinds to build on. */
extern const ModelKind plain_linear_kind;
