/* Brings a series to a size near 1. */
#pragma once

#include "core/models/local/local.h"

typedef struct {
    double offset, scale; /* value = offset + scale * framed value */
} LocalFrame;

/* With `keep_ratios`, a positive series has no offset, unless it varies so little that ratios and differences
 * are the same thing. */
LocalFrame frame_choose(Stretch series, bool keep_ratios);
/* The framed values, for g_free. */
double *frame_apply(const LocalFrame *frame, Stretch series);
void frame_undo(const LocalFrame *frame, double *values, size_t count);
