/* Training: fit with steps held out, backtest, calibrate, weigh documents, judge against the active version,
 * refit. It is pure: the same spec and snapshot give the same version, unless time runs out. */
#pragma once

#include "core/compose/spec.h"
#include "core/compose/version.h"

typedef struct {
    Version *version;
    bool promote; /* false if it is clearly worse than the active version */
    char *reason; /* for the user: why */
} Trained;

/* `active` may be NULL. On success the caller owns what `trained` holds. */
bool train(const Spec *spec, const Snapshot *snapshot, const Version *active, const Work *work,
           Trained *trained, GError **error);
void trained_clear(Trained *trained);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trained, trained_clear)

#define TRIAL_DEFAULT_FOLDS 3
#define TRIAL_MAX_FOLDS 50

/* A backtest of the whole training: for each of the last `folds` horizons, trains on what came before and
 * scores the forecast of it. Returns a new report. */
json_t *train_trial(const Spec *spec, const Snapshot *snapshot, size_t folds, const Work *work,
                    GError **error);
