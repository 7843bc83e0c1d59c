/* A version's forecasts from a set of origins. Reports, comparisons and live forecasts all come through here,
 * so what is scored is what is served. Private to core/compose. */
#pragma once

#include "core/compose/version_parts.h"

typedef struct {
    const Version *version;
    const Panel *panel;
    const Origin *origins;
    size_t count;
    double *mean;    /* [count][horizon] the model's point forecasts */
    double *doubt;   /* [count][horizon] */
    bool *fell_back; /* [count] */
    Marginal *own;   /* [horizon] scratch, which keeps an outlook to one thread */
} Outlook;

/* Borrows its arguments. `crew` may be NULL. */
bool outlook_start(Outlook *outlook, const Version *version, const Panel *panel, const Origin *origins,
                   size_t count, Crew *crew, GError **error);
/* As if the model had declined every origin. */
bool outlook_start_baseline(Outlook *outlook, const Version *version, const Backtest *backtest,
                            GError **error);
void outlook_clear(Outlook *outlook);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outlook, outlook_clear)

/* Fills out[steps] for the origin at this position, and returns the bounds that they lie in. */
Bounds outlook_marginals(const Outlook *outlook, size_t position, size_t steps, Marginal *out);
/* Fits a forecaster's calibration to the outlook's point forecasts, which are from the backtest's origins. */
bool outlook_calibrate(const Outlook *outlook, Forecaster *forecaster, const Backtest *backtest,
                       GError **error);
/* Finds the Version.own_shares with the least pinball loss on actual[count][horizon]. */
void outlook_choose_own_shares(const Outlook *outlook, const double *actual, double own_shares[2]);
/* As outlook_marginals, for seasonal naive. */
bool outlook_baseline(const Outlook *outlook, size_t position, size_t steps, Marginal *out, GError **error);
