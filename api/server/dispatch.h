/* Runs handlers in their lanes, and keeps parked requests. The pool has a thread for every place in every
 * lane, so work in one lane never waits for work in another. All calls are for the event loop. */
#pragma once

#include <uv.h>

#include "api/server/request.h"

typedef struct Dispatcher Dispatcher;

/* Told of each request that was answered after dispatcher_run had returned. */
typedef void Answered(Request *request, void *context);

/* `most_queued` requests may wait for the threads of each lane. Further ones get a 503, unless some of their
 * work is done already. So does a read whose client has left by its turn. */
Dispatcher *dispatcher_new(uv_loop_t *loop, size_t most_queued, Answered *answered, void *context,
                           GError **error);
/* It must be idle, with nothing parked. The loop frees it on its next turn. */
void dispatcher_close(Dispatcher *dispatcher);

/* True if the request has been answered already. */
bool dispatcher_run(Dispatcher *dispatcher, Request *request, Lane lane, Handler handler);
/* Whether no handler is running or waiting to run. */
bool dispatcher_is_idle(Dispatcher *dispatcher);
/* Fails the requests that wait for a thread with a copy of `error`, unless some of their work is done. */
void dispatcher_fail_queued(Dispatcher *dispatcher, const GError *error);
/* Fails every parked request with a copy of `error`. Nobody may resume them afterwards. */
void dispatcher_fail_parked(Dispatcher *dispatcher, const GError *error);

typedef struct {
    size_t running[LANE_COUNT], waiting[LANE_COUNT];
    size_t parked;
    uint64_t runs; /* of handlers in the pool, since the start */
} DispatcherFigures;

DispatcherFigures dispatcher_figures(const Dispatcher *dispatcher);
const char *lane_name(Lane lane);
