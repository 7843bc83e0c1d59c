/* What a window is: a span of places that is asked about, some series, and what may be seen of each. Training
 * and requests both describe their work this way, so the network meets nothing that it was not taught. */
#pragma once

#include "core/base/random.h"
#include "core/features/traits.h"
#include "core/series/readings.h"

enum { WINDOW_MOST_SEASONS = 2 };

/* What all of a model's windows share. */
typedef struct {
    size_t lookback; /* points on either side of the span that a series' outline is drawn from */
    size_t context;  /* of those, how many become tokens */
    size_t horizon;  /* steps in the spans of training */
    size_t seasons[WINDOW_MOST_SEASONS], season_count;
    size_t covariates, known; /* the last `known` covariates are known ahead */
    const Traits *traits;     /* the model's; NULL if there are none */
    bool irregular;
    bool anchored; /* see frames.h */
} WindowDesign;

/* Where the context lies. */
typedef enum { SIDE_BEFORE, SIDE_BOTH, SIDE_AFTER } Side;

typedef struct {
    int64_t from, to; /* inclusive */
    Side side;
} Span;

/* Readings that training withholds: those of [from, to], but for a share that a hash of the place picks. */
typedef struct {
    int64_t from, to;
    double revealed;
    uint64_t key;
} Hole;

#define NO_HOLE ((Hole){.from = 1})

static inline bool hole_hides(const Hole *hole, int64_t place)
{
    if (place < hole->from || place > hole->to)
        return false;
    return hole->revealed == 0 || random_uniform(&(Random){hole->key ^ (uint64_t)place}) > hole->revealed;
}

/* One series in a window. */
typedef struct {
    const Track *track;
    size_t row; /* its place in the model's tables */
    Readings readings;
    Hole hole;
    int64_t covariates_until, known_until; /* the last places seen of its item's past and known covariates */
    /* What is to be predicted. A request lists places; training takes the hole's readings from a place on. */
    const int64_t *asked; /* [asked_count] ascending, inside the span */
    size_t asked_count;
    int64_t scored_from;
} Slot;

/* Training's masks reach this many horizons beyond a span. */
enum { WINDOW_FURTHEST = 2 };

/* Tokens that training gives to a span. Uneven points can be more than the steps. */
static inline size_t window_span_tokens(const WindowDesign *design)
{
    return design->horizon + (design->irregular ? (design->horizon + 3) / 4 : 0);
}

/* Of the context's tokens, those before the span. */
static inline size_t window_tokens_before(const WindowDesign *design, Side side)
{
    return side == SIDE_BEFORE ? design->context : side == SIDE_BOTH ? (design->context + 1) / 2 : 0;
}

/* The places that this many steps cover; at least 1. */
static inline int64_t window_places(const Panel *panel, size_t steps)
{
    return MAX((int64_t)((double)steps * layout_places_per_step(panel->layout)), 1);
}
