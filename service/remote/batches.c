#include "service/remote/batches.h"

#include <math.h>

#include "core/base/order.h"

/* A part that has cost this many workers their lease may be what kills them. */
#define MOST_LOSSES 3
#define OFFER_AGAIN_AFTER (500 * G_TIME_SPAN_MILLISECOND)
/* In timeouts. A job has longer, since it may be waiting for a part that is stuck. */
#define LONGEST_STALL_OF_PART 3
#define LONGEST_STALL_OF_JOB 6

static GHashTable *table_by_id(void)
{
    return g_hash_table_new(g_int64_hash, g_int64_equal);
}

/* Ids start anywhere below 2^52, so that those of an earlier run mean nothing, and JSON holds them exactly.
 */
void batches_start(Batches *batches, Workers *lender)
{
    *batches = (Batches){lender,
                         table_by_id(),
                         table_by_id(),
                         table_by_id(),
                         .last_id = (int64_t)g_random_int() << 20,
                         .offers = g_array_new(false, false, sizeof(int64_t))};
}

void batches_clear(Batches *batches)
{
    g_hash_table_unref(batches->batches);
    g_hash_table_unref(batches->parts);
    g_hash_table_unref(batches->leases);
    g_array_unref(batches->offers);
}

static void offer(Batches *batches, Posted *part)
{
    part->offered = g_get_monotonic_time();
    g_array_append_val(batches->offers, part->id);
}

static void leave_state(Batches *batches, Posted *part)
{
    batches->open_count -= part->state == POSTED_OPEN;
    if (part->state != POSTED_LEASED)
        return;
    g_hash_table_remove(batches->leases, &part->lease);
    while (part->batches)
        batch_close(batches, part->batches->data);
}

static void reopen(Batches *batches, Posted *part)
{
    leave_state(batches, part);
    batches->open_count++;
    part->state = POSTED_OPEN;
    part->opened = g_get_monotonic_time();
    part->spurned = 0;
    offer(batches, part);
}

void posted_settle(Batches *batches, Posted *part, PostedState state)
{
    leave_state(batches, part);
    part->state = state;
    pthread_cond_signal(&part->batch->changed);
}

/* A job has claimed the memory for its own batch. */
static bool borrow(Batches *batches, Batch *batch, GBytes *bytes)
{
    size_t size = batch->parent ? g_bytes_get_size(bytes) : 0;
    if (size > 0 && !workers_lend(batches->lender, size))
        return false;
    batch->borrowed_bytes += size;
    return true;
}

static int longest_first(const void *a, const void *b)
{
    return COMPARE((*(Posted *const *)b)->seconds, (*(Posted *const *)a)->seconds);
}

Batch *batch_open(Batches *batches, Posted *parent, GBytes *input, const PartCosts *costs, size_t first)
{
    Batch *batch = g_malloc0(sizeof *batch + costs->count * sizeof(Posted));
    *batch = (Batch){++batches->last_id, parent, .changed = PTHREAD_COND_INITIALIZER, .count = costs->count};
    if (!borrow(batches, batch, input)) {
        g_free(batch);
        return NULL;
    }
    batch->input = g_bytes_ref(input);
    g_hash_table_insert(batches->batches, &batch->id, batch);
    if (parent) {
        batch->cost = parent->batch->cost;
        parent->batches = g_slist_prepend(parent->batches, batch);
    }
    g_autoptr(GPtrArray) opened = g_ptr_array_new();
    for (size_t k = 0; k < batch->count; k++) {
        Posted *part = &batch->parts[k];
        *part = (Posted){++batches->last_id, batch, POSTED_OVER, .seconds = costs->seconds[k]};
        g_hash_table_insert(batches->parts, &part->id, part);
        if (k >= first)
            g_ptr_array_add(opened, part);
    }
    g_ptr_array_sort(opened, longest_first);
    for (size_t k = 0; k < opened->len; k++)
        reopen(batches, opened->pdata[k]);
    return batch;
}

void batch_close(Batches *batches, Batch *batch)
{
    if (batch->parent)
        batch->parent->batches = g_slist_remove(batch->parent->batches, batch);
    for (Posted *part = batch->parts; part < batch->parts + batch->count; part++) {
        leave_state(batches, part);
        g_hash_table_remove(batches->parts, &part->id);
        g_clear_pointer(&part->result, g_bytes_unref);
    }
    if (batch->borrowed_bytes > 0)
        workers_repay(batches->lender, batch->borrowed_bytes);
    g_hash_table_remove(batches->batches, &batch->id);
    g_bytes_unref(batch->input);
    pthread_cond_destroy(&batch->changed);
    g_free(batch);
}

void posted_lease(Batches *batches, Posted *part, const char *worker)
{
    const Batch *batch = part->batch;
    leave_state(batches, part);
    part->state = POSTED_LEASED;
    part->lease = ++batches->last_id;
    part->renewed = part->advanced = g_get_monotonic_time();
    if (!batch->parent)
        batches->job_leased = part->renewed;
    part->deadline = batch->parent ? batch->parent->deadline
                                   : part->renewed + (int64_t)(1e6 * task_seconds_allowed(batch->cost));
    part->progress = 0;
    part->loss = NAN;
    g_strlcpy(part->worker, worker, sizeof part->worker);
    g_hash_table_insert(batches->leases, &part->lease, part);
}

void posted_finish(Batches *batches, Posted *part, GBytes *result)
{
    part->result = borrow(batches, part->batch, result) ? g_bytes_ref(result) : NULL;
    posted_settle(batches, part, part->result ? POSTED_DONE : POSTED_RETURNED);
}

/* A copy, since ending one lease may end others. */
static GArray *ids_in(GHashTable *table)
{
    GArray *ids = g_array_sized_new(false, false, sizeof(int64_t), g_hash_table_size(table));
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, table);
    for (void *id; g_hash_table_iter_next(&entries, &id, NULL);)
        g_array_append_vals(ids, id, 1);
    return ids;
}

void batches_release(Batches *batches, const char *worker)
{
    g_autoptr(GArray) leases = ids_in(batches->leases);
    for (size_t k = 0; k < leases->len; k++) {
        Posted *part = g_hash_table_lookup(batches->leases, &g_array_index(leases, int64_t, k));
        if (part && g_str_equal(part->worker, worker))
            reopen(batches, part);
    }
}

/* A worker's heart may beat while the thread that has the part hangs. */
static bool is_stuck(const Posted *part, int64_t now, int64_t timeout)
{
    int64_t longest = (part->batch->parent ? LONGEST_STALL_OF_PART : LONGEST_STALL_OF_JOB) * timeout;
    return now - MAX(part->deadline, part->advanced) > longest;
}

static void expire_leases(Batches *batches, int64_t now, int64_t timeout)
{
    g_autoptr(GArray) leases = ids_in(batches->leases);
    for (size_t k = 0; k < leases->len; k++) {
        Posted *part = g_hash_table_lookup(batches->leases, &g_array_index(leases, int64_t, k));
        bool is_silent = part && now - part->renewed > timeout;
        if (!part || !(is_silent || is_stuck(part, now, timeout)))
            continue;
        g_warning("worker %s has lost its part%s", part->worker,
                  is_silent ? "" : ", which is out of time and makes no progress");
        batches->parts_lost++;
        if (is_silent && ++part->losses < MOST_LOSSES)
            reopen(batches, part);
        else
            posted_settle(batches, part, POSTED_RETURNED);
    }
}

void batches_sweep(Batches *batches, size_t places, int64_t timeout)
{
    int64_t now = g_get_monotonic_time();
    expire_leases(batches, now, timeout);
    bool is_place_free = places > g_hash_table_size(batches->leases);
    GHashTableIter parts;
    g_hash_table_iter_init(&parts, batches->parts);
    for (Posted *part; g_hash_table_iter_next(&parts, NULL, (void **)&part);) {
        if (part->state != POSTED_OPEN)
            continue;
        part->spurned = !is_place_free ? 0 : part->spurned ? part->spurned : now;
        if (part->spurned && now - MAX(part->spurned, part->offered) > OFFER_AGAIN_AFTER)
            offer(batches, part);
    }
}

void batches_offer_all(Batches *batches)
{
    g_array_set_size(batches->offers, 0);
    GHashTableIter parts;
    g_hash_table_iter_init(&parts, batches->parts);
    for (Posted *part; g_hash_table_iter_next(&parts, NULL, (void **)&part);)
        if (part->state == POSTED_OPEN)
            offer(batches, part);
}

GArray *batches_take_offers(Batches *batches)
{
    GArray *open = g_array_new(false, false, sizeof(int64_t));
    for (size_t k = 0; k < batches->offers->len; k++) {
        const Posted *part = g_hash_table_lookup(batches->parts, &g_array_index(batches->offers, int64_t, k));
        if (part && part->state == POSTED_OPEN)
            g_array_append_val(open, part->id);
    }
    g_array_set_size(batches->offers, 0);
    return open;
}
