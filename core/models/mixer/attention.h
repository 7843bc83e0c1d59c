/* Which documents a fitted Mixer's routers attend to. */
#pragma once

#include "core/models/mixer/fit.h"

/* Gives explain_attention the mean of their weights. The documents of one token share its weight. */
bool mixer_explain_attention(const Mixer *mixer, const Explanation *explanation, GError **error);
