/* The answers of a kind with `infer` for a set of origins. One call of such a kind encodes every series, so
 * all origins that see the same data are put into one Question. Places are as in question.h. */
#pragma once

#include "core/models/model.h"

/* What to ask from each origin, which is named by its position. */
typedef struct {
    /* Fills `out`, unless it is NULL, with ascending places, and returns how many there are. */
    size_t (*places)(const void *context, size_t position, int64_t *out);
    int64_t (*until)(const void *context, size_t position); /* as Question.until */
    const void *context;
    size_t paths;
    uint64_t seed;
} Asking;

typedef struct {
    size_t first, count;
} Slice;

typedef struct {
    Slice *slices; /* by position: where that origin's unknowns lie in the arrays below */
    Unknown *unknowns;
    Marginal *marginals;
    float *scores; /* [unknowns][paths] */
    size_t paths;
    size_t groups; /* the most independent groups that any answer was drawn in */
} Inquiry;

/* Origins with the same `until` must be of different tracks. `crew` may be NULL. The caller clears `inquiry`,
 * even on failure. */
bool inquiry_run(Inquiry *inquiry, const Fitted *model, const Panel *panel, const Origin *origins,
                 size_t count, const Asking *asking, Crew *crew, GError **error);
void inquiry_clear(Inquiry *inquiry);

/* The places of the `steps` grid steps after an origin, as Asking.places gives them. */
size_t places_after(const Origin *origin, size_t steps, int64_t *out);
