/* A forecasting version in the making: laid out, fitted with steps held out and evaluated, then refitted.
 * Private to core/compose. */
#pragma once

#include "core/compose/training/report.h"

typedef struct {
    const Spec *spec;
    Snapshot snapshot;   /* borrows all */
    bool holds_out_half; /* of each series, in place of the spec's `validation` */
    Version *version;
    Panel *panel;
    int64_t issued; /* the time up to which a training may see documents */
    int64_t *splits;
    size_t validation;
    FitTask task;
    Backtest backtest;
    Report report;
    bool fitted, refitted;
} Draft;

/* An empty version with what the spec alone settles. */
Version *version_for_spec(const Spec *spec);

/* For a draft whose first three members are set, and which does not move afterwards. The task's seconds may
 * be changed before draft_fit. */
bool draft_start(Draft *draft, GError **error);
bool draft_fit(Draft *draft, const Work *work, GError **error);
void draft_hold_out_nothing(Draft *draft);
/* Once, if the spec asks for it and there is time. The draft then has no held-out steps. */
bool draft_refit(Draft *draft, const Work *work, GError **error);
void draft_clear(Draft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Draft, draft_clear)
