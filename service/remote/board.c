#include "service/remote/board.h"

#include <math.h>

#include "core/base/waiting.h"
#include "service/alarm.h"
#include "service/held.h"
#include "service/remote/batches.h"
#include "service/remote/roll.h"

#define TICK (50 * G_TIME_SPAN_MILLISECOND)
/* In timeouts. For one of them, the free place may be that of a dead worker. */
#define LONGEST_SPURNING 2

struct Board {
    Workers *workers;
    int64_t timeout;
    char *queue;
    Alarm offered;

    pthread_mutex_t lock; /* guards what follows; taken before the workers' own */
    Roll *roll;
    Batches batches;
    RemoteRoom room; /* none while the queue is down */
    bool queue_is_up;
    int64_t swept;
    uint64_t parts_done, results_fenced;
};

Board *board_new(Workers *workers, int64_t timeout)
{
    Board *board = g_new(Board, 1);
    *board = (Board){
        workers, timeout, g_uuid_string_random(), ALARM_INIT, PTHREAD_MUTEX_INITIALIZER, .roll = roll_new()};
    batches_start(&board->batches, workers);
    return board;
}

void board_free(Board *board)
{
    batches_clear(&board->batches);
    g_hash_table_unref(board->roll);
    g_free(board->queue);
    g_free(board);
}

const char *board_queue(const Board *board)
{
    return board->queue;
}

int64_t board_timeout(const Board *board)
{
    return board->timeout;
}

/* Tells the workers and the queue's thread of a change. */
static void spread_news(Board *board)
{
    RemoteRoom room = board->queue_is_up ? roll_room(board->roll) : (RemoteRoom){0};
    if (room.places != board->room.places || room.bytes != board->room.bytes)
        workers_set_remote_room(board->workers, board->room = room);
    if (board->batches.offers->len > 0)
        alarm_ring(&board->offered);
}

/* By whichever thread comes by, since that of the queue may be stuck in a call to it. */
static void sweep(Board *board)
{
    int64_t now = g_get_monotonic_time();
    if (now - board->swept < TICK)
        return;
    board->swept = now;
    roll_forget_silent(board->roll, now - board->timeout);
    batches_sweep(&board->batches, board->room.places, board->timeout);
    spread_news(board);
}

static bool is_worth_waiting_for(const Board *board, const Posted *part, const Posting *posting)
{
    if (work_signal(posting->work) == WORK_CANCELLED)
        return false;
    return part->state == POSTED_LEASED ||
           (part->state == POSTED_OPEN && remote_room_holds(board->room, posting->cost));
}

/* While no place is free, the wait counts from when the last job got one. Or each job of a long queue would
 * wait afresh behind the same long ones, while the daemon has nothing to do. */
static bool has_waited_enough(const Board *board, const Posted *part)
{
    const Batches *batches = &board->batches;
    bool is_place_free = board->room.places > g_hash_table_size(batches->leases);
    int64_t now = g_get_monotonic_time();
    int64_t since = is_place_free ? part->opened : MIN(part->opened, batches->job_leased);
    return (now - since) / 1e6 > task_patience(part->batch->cost) ||
           (part->spurned && now - part->spurned > LONGEST_SPURNING * board->timeout);
}

/* Not while it would only wait here instead, where no worker that falls idle could take it. */
static bool is_better_done_here(const Board *board, const Posted *part)
{
    return part->state == POSTED_OPEN && has_waited_enough(board, part) &&
           workers_have_cores(board->workers, part->batch->cost);
}

Delivery board_run(Board *board, const Posting *posting)
{
    HOLD(&board->lock);
    Batch *batch = batch_open(&board->batches, NULL, posting->input, &(PartCosts){.count = 1}, 0);
    batch->cost = posting->cost;
    spread_news(board);
    Posted *part = batch->parts;
    while (is_worth_waiting_for(board, part, posting)) {
        if (is_better_done_here(board, part)) {
            posted_settle(&board->batches, part, POSTED_RETURNED);
            break;
        }
        wait_until(&batch->changed, &board->lock, g_get_monotonic_time() + TICK);
        sweep(board);
        if (part->state == POSTED_LEASED)
            work_progress(posting->work, part->progress, part->loss);
    }
    Delivery delivery = {g_steal_pointer(&part->result), .is_returned = part->state == POSTED_RETURNED};
    g_strlcpy(delivery.worker, part->worker, sizeof delivery.worker);
    batch_close(&board->batches, batch);
    return delivery;
}

void board_set_queue_is_up(Board *board, bool is_up)
{
    HOLD(&board->lock);
    board->queue_is_up = is_up;
    if (is_up)
        batches_offer_all(&board->batches);
    spread_news(board);
}

GArray *board_await_offers(Board *board, int64_t most)
{
    if (!alarm_sleep(&board->offered, 0, most))
        return NULL;
    HOLD(&board->lock);
    sweep(board);
    return batches_take_offers(&board->batches);
}

void board_close(Board *board)
{
    alarm_close(&board->offered);
}

static void renew(Board *board, const char *worker, LeaseReport *report, int64_t now)
{
    Posted *part = g_hash_table_lookup(board->batches.leases, &report->id);
    report->is_lost = !part || !g_str_equal(part->worker, worker);
    if (!part || report->is_lost)
        return;
    part->renewed = now;
    double progress = CLAMP(report->progress, 0, 1);
    part->advanced = progress == part->progress ? part->advanced : now;
    part->progress = progress;
    part->loss = report->loss;
}

bool board_hear(Board *board, const Beat *beat, GError **error)
{
    HOLD(&board->lock);
    int64_t now = g_get_monotonic_time();
    if (!roll_hear(board->roll, beat, now))
        return FAIL(error, ERROR_TOO_MANY, "the daemon has as many workers as it takes");
    if (beat->leaving)
        batches_release(&board->batches, beat->name);
    for (size_t k = 0; k < beat->lease_count; k++)
        renew(board, beat->name, &beat->leases[k], now);
    spread_news(board);
    return true;
}

size_t board_idle_places(Board *board)
{
    HOLD(&board->lock);
    size_t taken = g_hash_table_size(board->batches.leases) + board->batches.open_count;
    return board->room.places - MIN(taken, board->room.places);
}

bool board_lease(Board *board, int64_t id, const char *worker, double free_bytes, Grant *grant,
                 GError **error)
{
    HOLD(&board->lock);
    Posted *part = g_hash_table_lookup(board->batches.parts, &id);
    if (!roll_find(board->roll, worker))
        return FAIL(error, ERROR_CONFLICT, "the daemon has not heard from this worker lately");
    if (!part || part->state != POSTED_OPEN)
        return FAIL(error, ERROR_CONFLICT, "that part is taken, or no longer wanted");
    const Batch *batch = part->batch;
    if (batch->cost.bytes > free_bytes)
        return FAIL(error, ERROR_CONFLICT, "that part needs %.1f MB of memory", batch->cost.bytes / 1e6);
    posted_lease(&board->batches, part, worker);
    *grant = (Grant){part->lease, batch->id, (size_t)(part - batch->parts), batch->cost.bytes,
                     fmax((part->deadline - part->renewed) / 1e6, 0)};
    return true;
}

static Posted *find_lease(Board *board, int64_t lease, GError **error)
{
    Posted *part = g_hash_table_lookup(board->batches.leases, &lease);
    return part ? part : FAIL_NULL(error, ERROR_CONFLICT, "that lease has ended, so nothing was changed");
}

GBytes *board_input(Board *board, int64_t lease, GError **error)
{
    HOLD(&board->lock);
    const Posted *part = find_lease(board, lease, error);
    return part ? g_bytes_ref(part->batch->input) : NULL;
}

bool board_deliver(Board *board, int64_t lease, GBytes *result, GError **error)
{
    HOLD(&board->lock);
    Posted *part = find_lease(board, lease, error);
    board->results_fenced += !part && result;
    if (!part)
        return false;
    if (!result) {
        posted_settle(&board->batches, part, POSTED_RETURNED);
        return true;
    }
    RemoteWorker *worker = roll_find(board->roll, part->worker);
    if (worker)
        worker->parts_done++;
    board->parts_done++;
    posted_finish(&board->batches, part, result);
    return true;
}

int64_t board_open_batch(Board *board, int64_t lease, GBytes *input, size_t first, GError **error)
{
    PartCosts costs;
    if (!parts_read_costs(input, &costs))
        return FAIL(error, ERROR_INVALID, "the body is not the input of a batch of parts");
    HOLD(&board->lock);
    Posted *parent = find_lease(board, lease, error);
    if (!parent)
        return 0;
    const Batch *batch = batch_open(&board->batches, parent, input, &costs, first);
    spread_news(board);
    return batch ? batch->id : FAIL(error, ERROR_UNAVAILABLE, "job-memory has no room for the batch");
}

/* Only one that a worker posted. */
static Batch *find_batch(Board *board, int64_t id, GError **error)
{
    Batch *batch = g_hash_table_lookup(board->batches.batches, &id);
    return batch && batch->parent ? batch : FAIL_NULL(error, ERROR_CONFLICT, "that batch is closed");
}

bool board_next_turn(Board *board, int64_t id, PartTurn *turn, GError **error)
{
    HOLD(&board->lock);
    Batch *batch = find_batch(board, id, error);
    if (!batch)
        return false;
    *turn = (PartTurn){PART_WAITED, .loss = NAN};
    for (size_t k = batch->count; k-- > 0;) {
        const Posted *part = &batch->parts[k];
        bool is_unclaimed = part->state == POSTED_OPEN || part->state == POSTED_RETURNED;
        if (part->state == POSTED_DONE || (is_unclaimed && turn->kind != PART_TAKE)) {
            turn->kind = is_unclaimed ? PART_RUN : PART_TAKE;
            turn->index = k;
        } else if (part->state == POSTED_LEASED) {
            turn->seconds_done += part->seconds * part->progress;
            turn->loss = isnan(part->loss) ? turn->loss : part->loss;
        }
    }
    if (turn->kind == PART_RUN)
        posted_settle(&board->batches, &batch->parts[turn->index], POSTED_OVER);
    return true;
}

GBytes *board_collect(Board *board, int64_t id, size_t index, GError **error)
{
    HOLD(&board->lock);
    Batch *batch = find_batch(board, id, error);
    if (!batch)
        return NULL;
    if (index >= batch->count || batch->parts[index].state != POSTED_DONE)
        return FAIL_NULL(error, ERROR_CONFLICT, "no result of that part is waiting");
    posted_settle(&board->batches, &batch->parts[index], POSTED_OVER);
    return g_steal_pointer(&batch->parts[index].result);
}

bool board_close_batch(Board *board, int64_t id, GError **error)
{
    HOLD(&board->lock);
    Batch *batch = find_batch(board, id, error);
    if (!batch)
        return false;
    batch_close(&board->batches, batch);
    return true;
}

GArray *board_workers(Board *board)
{
    HOLD(&board->lock);
    sweep(board);
    return roll_list(board->roll);
}

BoardFigures board_figures(Board *board)
{
    HOLD(&board->lock);
    return (BoardFigures){board->queue_is_up, g_hash_table_size(board->roll), board->room.places,
                          board->parts_done,  board->batches.parts_lost,      board->results_fenced};
}
