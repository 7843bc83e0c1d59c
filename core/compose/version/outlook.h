/* A version's forecasts from a set of origins. Reports, comparisons and live forecasts all come through here,
 * so what is scored is what is served. Places are as in question.h. Once it is asked, any thread may read an
 * outlook. Private to core/compose. */
#pragma once

#include "core/compose/version/parts.h"
#include "core/evaluate/inquiry.h"
#include "core/evaluate/widening.h"

typedef struct {
    const Version *version;
    const Panel *panel;
    const Origin *origins;
    size_t count;
    bool imputes;    /* the places may lie anywhere, and an origin only says where the fallback starts */
    double *mean;    /* [count][horizon] the model's point forecasts */
    double *doubt;   /* [count][horizon] */
    double *moved;   /* [count][horizon] by how much documents moved them; NULL if the version reads none */
    double *bare;    /* [count][horizon] the point forecasts without documents; NULL likewise */
    bool *fell_back; /* [count] */
    bool *constant;  /* [count] */
    Inquiry inquiry; /* the answers of a kind with `infer`; zeroed for any other */
    Crew *crew;      /* that it was asked with, for later passes over its origins */
} Outlook;

/* For a backtest: each origin sees nothing after it, and is asked for its held_points. Borrows its arguments.
 * `crew` may be NULL. */
bool outlook_start(Outlook *outlook, const Version *version, const Panel *panel, const Origin *origins,
                   size_t count, Crew *crew, GError **error);
/* The same for one whose first five members are set. `asking` is for a kind with `infer`; where the outlook
 * is stepwise, it must ask for the first steps after each origin. */
bool outlook_ask(Outlook *outlook, const Asking *asking, Crew *crew, GError **error);
/* Asks a kind that reads documents again, after the panel's documents have changed. */
bool outlook_ask_again(Outlook *outlook, GError **error);
/* As if the model had declined every origin. */
bool outlook_start_baseline(Outlook *outlook, const Version *version, const Backtest *backtest, Crew *crew,
                            GError **error);
void outlook_clear(Outlook *outlook);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outlook, outlook_clear)

/* Whether its places are steps of the horizon, which is what calibration knows of. Elsewhere the kind's own
 * marginals stand alone. */
static inline bool outlook_is_stepwise(const Outlook *outlook)
{
    return !outlook->imputes && !outlook->version->layout.irregular;
}

/* The step of the horizon, from 0, that is most nearly as far from the origin as this place is. */
size_t outlook_step(const Outlook *outlook, size_t position, int64_t place);
/* Fills mean[horizon] with seasonal naive's point forecast. */
bool outlook_predict_baseline(const Outlook *outlook, size_t position, double *mean, GError **error);
/* Where the `nth` of the places given to outlook_at lies among those that a kind with `infer` was asked for.
 */
size_t outlook_answer(const Outlook *outlook, size_t position, const int64_t *places, size_t nth);
/* [paths] the kind's own draws at the `nth` of the places given to outlook_at; NULL where it has none. */
const float *outlook_draws(const Outlook *outlook, size_t position, const int64_t *places, size_t nth);

/* Fills out[count] for the origin at this position, and returns the bounds that they lie in. The places are
 * those that were asked for or, in a stepwise outlook, any of them. */
Bounds outlook_at(const Outlook *outlook, size_t position, const int64_t *places, size_t count,
                  Marginal *out);
/* Widens what outlook_at gave, unless the outlook imputes. */
void outlook_widen(const Outlook *outlook, Widening widening, size_t position, const int64_t *places,
                   size_t count, Bounds bounds, Marginal *marginals);
/* As outlook_at, for the first steps of a stepwise outlook. */
Bounds outlook_marginals(const Outlook *outlook, size_t position, size_t steps, Marginal *out);
/* Fits a forecaster's calibration to the outlook's point forecasts, which are from the backtest's origins. */
bool outlook_calibrate(const Outlook *outlook, Forecaster *forecaster, const Backtest *backtest,
                       GError **error);
/* For one that is calibrated. */
double outlook_fit_squeeze(const Outlook *outlook, const Forecaster *forecaster, const Backtest *backtest);
/* Finds the Version.own_shares with the least pinball loss on actual[count][horizon]. */
bool outlook_choose_own_shares(const Outlook *outlook, const double *actual, double own_shares[2],
                               GError **error);
/* As outlook_marginals, for seasonal naive. */
bool outlook_baseline(const Outlook *outlook, size_t position, size_t steps, Marginal *out, GError **error);

/* The same as outlook_step, but not kept within the horizon. */
static inline size_t outlook_distance(const Outlook *outlook, size_t position, int64_t place)
{
    const Origin *origin = &outlook->origins[position];
    int64_t index = outlook->version->layout.irregular ? grid_index(&origin->track->grid, place) : place;
    return (size_t)MAX(ABS(index - origin->index) - 1, 0);
}

static inline Points outlook_points(const Outlook *outlook, size_t position)
{
    size_t horizon = outlook->version->horizon;
    return (Points){horizon, outlook->mean + position * horizon, outlook->doubt + position * horizon};
}

/* Whether a kind with `infer` could tell. */
static inline bool outlook_can_use(const Marginal *answer)
{
    return isfinite(answer->knots[0] + answer->knots[MARGINAL_MEDIAN] + answer->knots[MARGINAL_KNOTS - 1]);
}
