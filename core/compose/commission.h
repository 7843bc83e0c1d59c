/* A job's whole computation as one part, so that a thread here and a worker elsewhere run the same code. */
#pragma once

#include "core/compose/train.h"
#include "core/compose/training/materials.h"

/* Zeroed but for what is asked, which it borrows. */
typedef struct {
    Materials materials;
    const Version *active; /* as for `train` */
    size_t folds;          /* of a backtest; 0 for a training */

    Trained trained; /* of a training */
    json_t *report;  /* of a backtest */
    bool out_of_time;
    Version *own_active; /* where it was loaded */
} Commission;

/* One part, for parts_run or to be sent away. */
PartSet commission_parts(Commission *commission);
void commission_clear(Commission *commission);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Commission, commission_clear)

/* part_perform for a commission, or for any part that one was cut into. */
GBytes *commission_perform(GBytes *input, size_t index, const Work *work);
