#include "storage/kept_widenings.h"

#include "storage/internal.h"

#define SLOTS 1024

typedef struct {
    int64_t version, from, until; /* it holds from the one time on, and before the other */
    uint64_t era;
    Widening widening;
} Slot;

struct KeptWidenings {
    pthread_mutex_t lock;
    uint64_t era; /* slots of earlier ones are void */
    Slot slots[SLOTS];
};

KeptWidenings *kept_widenings_new(void)
{
    KeptWidenings *kept = g_new0(KeptWidenings, 1);
    pthread_mutex_init(&kept->lock, NULL);
    return kept;
}

void kept_widenings_forget(KeptWidenings *kept)
{
    pthread_mutex_lock(&kept->lock);
    kept->era++;
    pthread_mutex_unlock(&kept->lock);
}

static bool fill(Store *store, Slot *slot, GError **error)
{
    Sql *sql = readers_take(&store->readers);
    slot->until =
        SQL_NUMBER(sql,
                   "SELECT coalesce(min(since), ?3) FROM widenings JOIN version_vigils USING (vigil)"
                   " WHERE version = ?1 AND since > ?2",
                   SQL_INT(slot->version), SQL_INT(slot->from), SQL_INT(TIME_LATEST));
    return readers_return(&store->readers, sql, error) &&
           store_widening(store, slot->version, slot->from, &slot->widening, error);
}

bool store_kept_widening(Store *store, int64_t version, int64_t time, Widening *widening, GError **error)
{
    KeptWidenings *kept = store->kept_widenings;
    Slot *place = &kept->slots[(uint64_t)version % SLOTS];
    pthread_mutex_lock(&kept->lock);
    Slot slot = *place;
    uint64_t era = kept->era;
    pthread_mutex_unlock(&kept->lock);
    if (slot.version != version || slot.era != era || time < slot.from || time >= slot.until) {
        slot = (Slot){.version = version, .from = time, .era = era};
        if (!fill(store, &slot, error))
            return false;
        pthread_mutex_lock(&kept->lock);
        *place = slot;
        pthread_mutex_unlock(&kept->lock);
    }
    *widening = slot.widening;
    return true;
}
