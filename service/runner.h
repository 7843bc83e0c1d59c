/* What a job does on its worker: plan, claim room, read a snapshot, train or backtest, and hand in the
 * result. */
#pragma once

#include "service/workers.h"

/* The `run` of a Job's task. */
void runner_run(Task *task);
