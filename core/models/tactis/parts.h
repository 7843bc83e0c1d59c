/* The inside of a fitted `tactis` model. Private to this folder. */
#pragma once

#include "core/models/tactis/frames.h"
#include "core/models/tactis/network.h"
#include "core/models/tactis/widening.h"

enum { TACTIS_STAGES = 2 };

/* How a stage of training went. The joint form has only the first. */
typedef struct {
    size_t planned, kept; /* steps: the most, and those behind the weights */
    double loss;          /* held out, per value; NaN if nothing was held out */
} StageRecord;

typedef struct {
    Traits traits; /* the design and the network point to them, so a model must not move */
    WindowDesign design;
    size_t bag;    /* series in a window of training */
    size_t cohort; /* series that are encoded together for their marginals */
    double rate;
    Frames frames;
    TactisNetwork network;
    TactisWidening widening;
    StageRecord stages[TACTIS_STAGES];
} Tactis;

static inline const Traits *tactis_traits(const Tactis *tactis)
{
    return tactis->traits.count ? &tactis->traits : NULL;
}

/* The slot of a series in a request, with nothing asked of it yet. */
static inline Slot tactis_slot(const Tactis *tactis, const Panel *panel, const Track *track, Span span,
                               int64_t until)
{
    return (Slot){track,
                  MIN(track->id, tactis->frames.rows - 1),
                  readings_of(panel, track, until),
                  NO_HOLE,
                  .covariates_until = span.side == SIDE_BEFORE ? MIN(span.from - 1, until) : until,
                  .known_until = INT64_MAX,
                  .scored_from = INT64_MAX};
}
