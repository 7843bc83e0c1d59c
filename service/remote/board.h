/* Where the daemon hands parts of jobs to remote workers. A job posts its whole computation as a batch of one
 * part. The worker that leases it may post batches in turn, and then does whichever of their parts nobody
 * else has taken. The queue only tells workers which ids to ask for: who holds a part is decided here, and a
 * result counts only under the lease that is current. Nothing of this is stored, since jobs run again after a
 * restart.
 *
 * All calls are safe on any thread, and only board_run and board_await_offers block. */
#pragma once

#include "core/base/parts.h"
#include "service/workers.h"

#define WORKER_NAME_SIZE 65

typedef struct Board Board;

/* A worker, and a lease, that is not heard of for `timeout` microseconds is given up. The board tells
 * `workers` how much room there is, and borrows from them the memory for what remote workers post. */
Board *board_new(Workers *workers, int64_t timeout);
void board_free(Board *board);
/* Names this run of the daemon in the queue, so that daemons can share a server. */
const char *board_queue(const Board *board);
int64_t board_timeout(const Board *board);

/* For jobs. */

typedef struct {
    GBytes *input;
    TaskCost cost;    /* its budget counts from each lease */
    const Work *work; /* gets the progress, and may cancel */
} Posting;

typedef struct {
    GBytes *result;   /* the caller's; NULL if it was cancelled, or no worker did it */
    bool is_returned; /* there were workers, so posting it again would not help */
    char worker[WORKER_NAME_SIZE];
} Delivery;

Delivery board_run(Board *board, const Posting *posting);

/* For the thread that keeps the queue. */

void board_set_queue_is_up(Board *board, bool is_up);
/* Waits for ids of parts that the queue should carry, at most this many microseconds. Returns a new array of
 * int64_t, or NULL once the board is closed. */
GArray *board_await_offers(Board *board, int64_t most);
void board_close(Board *board);

/* For workers. An id that is not current gives ERROR_CONFLICT. */

typedef struct {
    int64_t id;
    double progress, loss;
    bool is_lost; /* set by board_hear */
} LeaseReport;

typedef struct {
    const char *name;
    size_t places; /* how many parts it runs at once; 0 while it cannot read the queue */
    double memory_bytes;
    bool leaving;
    LeaseReport *leases;
    size_t lease_count;
} Beat;

/* Renews the worker and its leases. */
bool board_hear(Board *board, const Beat *beat, GError **error);
/* The places that have neither a part nor one waiting for them. */
size_t board_idle_places(Board *board);

typedef struct {
    int64_t lease, batch;
    size_t index;
    double bytes;
    double seconds; /* until it is out of time */
} Grant;

/* `free_bytes` is the memory that the worker has left. */
bool board_lease(Board *board, int64_t part, const char *worker, double free_bytes, Grant *grant,
                 GError **error);
GBytes *board_input(Board *board, int64_t lease, GError **error);
/* Ends the lease. With a NULL result the part goes back to whoever posted it, to do it there. */
bool board_deliver(Board *board, int64_t lease, GBytes *result, GError **error);

/* These are a Farm's calls. A batch lasts no longer than the lease under which it was posted. */
int64_t board_open_batch(Board *board, int64_t lease, GBytes *input, size_t first, GError **error);
/* Leaves `result` NULL: for PART_TAKE, board_collect gives it. */
bool board_next_turn(Board *board, int64_t batch, PartTurn *turn, GError **error);
GBytes *board_collect(Board *board, int64_t batch, size_t index, GError **error);
bool board_close_batch(Board *board, int64_t batch, GError **error);

/* For users. */

typedef struct {
    char name[WORKER_NAME_SIZE];
    size_t places, parts_running;
    uint64_t parts_done;
    double memory_bytes;
    int64_t heard; /* on the monotonic clock */
} RemoteWorker;

/* A new array of RemoteWorker, by name. */
GArray *board_workers(Board *board);

typedef struct {
    bool queue_is_up;
    size_t workers, places;
    uint64_t parts_done, parts_lost, results_fenced;
} BoardFigures;

BoardFigures board_figures(Board *board);
