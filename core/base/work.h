/* What a long computation knows of the outside: who helps, when to stop, where progress goes. The core has
 * no clock; whoever runs the job raises the signal. A zeroed Work runs alone, silently, to the end. */
#pragma once

#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "core/base/crew.h"
#include "core/base/error.h"

typedef enum {
    WORK_GO_ON,
    WORK_OUT_OF_TIME, /* finish at once with the best result so far */
    WORK_CANCELLED,   /* fail at once with ERROR_CANCELLED */
} WorkSignal;

typedef struct Farm Farm; /* see parts.h */

typedef struct {
    Crew *crew;
    Farm *farm;               /* NULL unless other machines may help */
    const atomic_int *signal; /* a WorkSignal */
    /* Called from any of the job's threads. `done` runs from 0 to 1; `loss` is NaN where there is none. */
    void (*on_progress)(void *context, double done, double loss);
    void *context;
    /* Optional: seconds from any fixed moment. Only for reporting what parts cost; no result may depend on
     * it. */
    double (*clock)(void);
    double before, after; /* the shares of the whole job that lie before and after this part */
} Work;

static inline WorkSignal work_signal(const Work *work)
{
    return work->signal ? (WorkSignal)atomic_load_explicit(work->signal, memory_order_relaxed) : WORK_GO_ON;
}

/* Fails if the work is cancelled. */
static inline bool work_is_wanted(const Work *work, GError **error)
{
    return work_signal(work) != WORK_CANCELLED || FAIL(error, ERROR_CANCELLED, "the training was cancelled");
}

/* NaN if it has no clock. */
static inline double work_time(const Work *work)
{
    return work->clock ? work->clock() : NAN;
}

/* The part of `work` between two shares of it. */
static inline Work work_part(const Work *work, double from, double to)
{
    Work part = *work;
    double share = 1 - work->before - work->after;
    part.before += share * from;
    part.after += share * (1 - to);
    return part;
}

static inline void work_progress(const Work *work, double done, double loss)
{
    if (work->on_progress)
        work->on_progress(work->context, work_part(work, done, 1).before, loss);
}

/* For an `on_progress` that keeps the furthest that any thread has got, and the newest loss. */
static inline void work_note_progress(_Atomic double *kept_done, _Atomic double *kept_loss, double done,
                                      double loss)
{
    double known = *kept_done;
    while (done > known && !atomic_compare_exchange_weak(kept_done, &known, done))
        ;
    if (isfinite(loss))
        *kept_loss = loss;
}
