/* One linear map from the last steps to the next ones, shared by all series and solved in closed form. */
#pragma once

#include "core/models/model.h"

extern const ModelKind linear_kind;
