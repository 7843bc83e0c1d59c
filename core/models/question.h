/* What is asked of a kind that models all series together: the joint distribution of any unobserved values,
 * be they ahead of the data, in its gaps or before it. A place is a grid index, or a time where the layout is
 * irregular. */
#pragma once

#include "core/base/crew.h"
#include "core/models/marginal.h"
#include "core/series/panel.h"

typedef struct {
    const Track *track; /* a target */
    int64_t place;
} Unknown;

typedef struct {
    const Unknown *unknowns; /* [count] a track's come together, at ascending places */
    size_t count;
    int64_t until; /* no value at a later place is seen, but those of known covariates; INT64_MAX for all */
    size_t paths;  /* joint draws wanted; 0 for none */
    uint64_t seed;
    Crew *crew; /* may be NULL */
} Question;

/* The asker provides the arrays. */
typedef struct {
    /* [count], not yet bounded. They do not depend on which other tracks are asked about. The knots are NaN
     * where the kind cannot tell: for a series with nothing to go on. */
    Marginal *marginals;
    float
        *scores; /* [count][paths] each draw as a normal score, for marginal_quantiles; NULL without paths */
    size_t groups; /* the draws were made in this many groups, which are independent of each other */
} Answer;
