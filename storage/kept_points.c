#include "storage/kept_points.h"

#include "core/base/haste.h"

#define SLOTS 4096
/* So that one long read does not push out many series. */
#define LARGEST_SHARE 8
#define MOST_POINTS_EACH 16384

typedef struct {
    KeptPointsKey key;
    int64_t since;
    Run run;
} Slot;

struct KeptPoints {
    pthread_mutex_t lock;
    size_t points, most_points, next_emptied;
    Slot slots[SLOTS]; /* by the series' id, which mostly run on */
};

Run reach_within(Reach reach, Run run)
{
    size_t end = times_count_until(run.times, run.count, reach.to), early = run_count_before(run, reach.from);
    return run_slice(run, MIN(early, end - MIN(end, reach.at_least)), end);
}

KeptPoints *kept_points_new(size_t most_bytes)
{
    KeptPoints *kept = g_new0(KeptPoints, 1);
    kept->most_points = most_bytes / (sizeof(int64_t) + sizeof(double));
    pthread_mutex_init(&kept->lock, NULL);
    return kept;
}

void kept_points_free(KeptPoints *kept)
{
    for (size_t i = 0; i < SLOTS; i++)
        run_clear(&kept->slots[i].run);
    g_free(kept);
}

static Slot *slot_of(KeptPoints *kept, KeptPointsKey key)
{
    return &kept->slots[(uint64_t)key.series % SLOTS];
}

bool kept_points_get(KeptPoints *kept, KeptPointsKey key, Reach reach, Run *out)
{
    if (!haste_lock(&kept->lock))
        return false;
    const Slot *slot = slot_of(kept, key);
    Run taken = reach_within(reach, slot->run);
    bool is_whole =
        slot->since == TIME_EARLIEST || (slot->since <= reach.from && taken.count >= reach.at_least);
    bool found = slot->run.count && slot->key.series == key.series && slot->key.edition == key.edition &&
                 is_whole && run_append(out, taken, NULL);
    pthread_mutex_unlock(&kept->lock);
    return found;
}

static void empty(KeptPoints *kept, Slot *slot)
{
    kept->points -= slot->run.count;
    run_clear(&slot->run);
}

void kept_points_put(KeptPoints *kept, KeptPointsKey key, int64_t since, Run run)
{
    Run copy = {0};
    if (run.count > MIN(MOST_POINTS_EACH, kept->most_points / LARGEST_SHARE) ||
        !run_append(&copy, run, NULL)) {
        run_clear(&copy);
        return;
    }
    pthread_mutex_lock(&kept->lock);
    Slot *slot = slot_of(kept, key);
    empty(kept, slot);
    while (kept->points + copy.count > kept->most_points)
        empty(kept, &kept->slots[kept->next_emptied++ % SLOTS]);
    *slot = (Slot){key, since, copy};
    kept->points += copy.count;
    pthread_mutex_unlock(&kept->lock);
}
