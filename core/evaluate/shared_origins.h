/* Origins for a model that reads all series at once, whose work goes with the number of different indices
 * rather than with the number of origins. */
#pragma once

#include "core/series/panel.h"

/* As holdout_origins, but at no more than `most` indices, each with every target that has a held-out step
 * next. They come in order of index. For g_free. */
Origin *shared_origins(const Panel *panel, const int64_t *splits, size_t most, size_t *count, GError **error);
