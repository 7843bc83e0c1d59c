/* The `explain` of auto. Private to core/compose. */
#pragma once

#include "core/models/explanation.h"

bool auto_explain(const void *state, const Explanation *explanation, GError **error);
