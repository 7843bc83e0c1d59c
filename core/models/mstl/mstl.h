/* `mstl`: seasons found by repeated STL and repeated into the future, plus exponential smoothing of the rest.
 */
#pragma once

#include "core/models/local/local.h"

extern const LocalMethod mstl_method;
extern const ModelKind mstl_kind;
