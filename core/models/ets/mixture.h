/* The best few ETS forms of one series, weighted by AICc. */
#pragma once

#include "core/models/ets/recursion.h"
#include "core/models/local/frame.h"

#define MIXTURE_MEMBERS 6
#define ANY_FORM (~0U)

/* Which forms to try: each mask has the bit 1 << form. */
typedef struct {
    unsigned errors, trends, seasons;
    const size_t *periods; /* of which one is chosen */
    size_t period_count;
    size_t members; /* at most MIXTURE_MEMBERS */
} Menu;

typedef struct {
    double weight;
    double form; /* error + ERROR_FORMS * (trend + TREND_FORMS * season) */
    double params[ETS_PARAMS];
} Member;

/* Made of doubles, for it lies in a LocalMethod's record. */
typedef struct {
    LocalFrame frame;
    double first; /* the grid index at which the members' first states hold */
    double period;
    Member members[MIXTURE_MEMBERS]; /* heaviest first */
} Mixture;

#define MIXTURE_DOUBLES (sizeof(Mixture) / sizeof(double))

/* False if no form on the menu suits the series. */
bool mixture_fit(const Menu *menu, Stretch series, Mixture *mixture);
/* Fills mean[steps]. A member sits out if `recent` lacks the two cycles or the positive values that it needs;
 * with none left the forecasts are NaN. */
void mixture_forecast(const Mixture *mixture, Stretch recent, size_t steps, double *mean);
/* Names the heaviest member. */
void mixture_label(const Mixture *mixture, char label[LOCAL_LABEL_SIZE]);
