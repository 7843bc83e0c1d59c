/* Which documents a fitted Mixer's routers attend to. */
#pragma once

#include "core/models/model.h"

/* A kind's `explain`. */
bool mixer_explain_attention(const void *model, const Explanation *explanation, GError **error);
