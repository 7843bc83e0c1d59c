/* The `mask` of a request: JSON objects that each hide the stored points of an `item` and a `field`, at a
 * `time` (one or a list) or `from` one `to` another. A key that is left out stands for all. */
#pragma once

#include "core/series/overlay.h"

typedef struct {
    GArray *rules;       /* of MaskRule */
    GStringChunk *names; /* what they point to */
} Mask;

/* Fills a zeroed mask, which the caller clears, also after a failure. */
bool mask_read(Mask *mask, GBytes *text, const Timeline *timeline, GError **error);
void mask_clear(Mask *mask);
