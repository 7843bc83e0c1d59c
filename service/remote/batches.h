/* The life of a posted part: open, leased, and then done, or open again, or returned to whoever posted it.
 * Private to board.c, which calls it under its lock. Times are on the monotonic clock. */
#pragma once

#include "service/remote/board.h"

typedef enum {
    POSTED_OPEN,
    POSTED_LEASED,
    POSTED_DONE,     /* its result waits to be collected */
    POSTED_RETURNED, /* whoever posted it must do it */
    POSTED_OVER,     /* they have it, or its result */
} PostedState;

typedef struct Batch Batch;

typedef struct {
    int64_t id;
    Batch *batch;
    PostedState state;
    double seconds;
    size_t losses;

    int64_t opened, offered;
    int64_t spurned; /* since when it has been open although a place is free; 0 if none is */

    int64_t lease, renewed, deadline;
    int64_t advanced; /* when its progress last changed */
    char worker[WORKER_NAME_SIZE];
    double progress, loss;
    GSList *batches; /* those that were posted under the lease */

    GBytes *result;
} Posted;

struct Batch {
    int64_t id;
    Posted *parent; /* NULL for a job's */
    GBytes *input;
    TaskCost cost;
    size_t borrowed_bytes;
    pthread_cond_t changed; /* a part is done or returned */
    size_t count;
    Posted parts[];
};

typedef struct {
    Workers *lender;
    GHashTable *batches, *parts, *leases; /* each by id */
    int64_t last_id;
    GArray *offers; /* of int64_t: what the queue has yet to be told */
    size_t open_count;
    int64_t job_leased; /* when a worker last took a whole job */
    uint64_t parts_lost;
} Batches;

void batches_start(Batches *batches, Workers *lender);
/* All must have been closed. */
void batches_clear(Batches *batches);

/* Opens the parts from `first` on. A parent's batch borrows memory, and is NULL if there is none. */
Batch *batch_open(Batches *batches, Posted *parent, GBytes *input, const PartCosts *costs, size_t first);
void batch_close(Batches *batches, Batch *batch);

void posted_lease(Batches *batches, Posted *part, const char *worker);
/* Ends its lease, or takes it from the open ones. */
void posted_settle(Batches *batches, Posted *part, PostedState state);
/* Of a leased part. It is returned instead if there is no memory to hold the result. */
void posted_finish(Batches *batches, Posted *part, GBytes *result);

/* Opens again what this worker holds. */
void batches_release(Batches *batches, const char *worker);
/* Opens again what has not been renewed for `timeout`, returns what is stuck, and offers again what the queue
 * seems to have lost. */
void batches_sweep(Batches *batches, size_t places, int64_t timeout);
void batches_offer_all(Batches *batches);
/* Empties `offers` into a new array, without the parts that are no longer open. */
GArray *batches_take_offers(Batches *batches);
