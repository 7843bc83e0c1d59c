#include "storage/kept_widenings.h"

#include <stdatomic.h>

#include "core/base/haste.h"

#define SLOTS 1024

struct KeptWidenings {
    atomic_uint_fast64_t era;
    pthread_mutex_t lock;
    KeptWidening slots[SLOTS];
};

KeptWidenings *kept_widenings_new(void)
{
    KeptWidenings *kept = g_new0(KeptWidenings, 1);
    pthread_mutex_init(&kept->lock, NULL);
    return kept;
}

bool kept_widenings_get(KeptWidenings *kept, int64_t version, int64_t time, KeptWidening *found)
{
    *found = (KeptWidening){.version = version, .era = kept->era};
    if (!haste_lock(&kept->lock))
        return false;
    const KeptWidening *slot = &kept->slots[(uint64_t)version % SLOTS];
    bool holds =
        slot->version == version && slot->era == found->era && slot->from <= time && time < slot->until;
    if (holds)
        *found = *slot;
    pthread_mutex_unlock(&kept->lock);
    return holds;
}

void kept_widenings_put(KeptWidenings *kept, const KeptWidening *read)
{
    pthread_mutex_lock(&kept->lock);
    KeptWidening *slot = &kept->slots[(uint64_t)read->version % SLOTS];
    /* A look into the past, as the ledger takes many, leaves the one for the present. */
    if (slot->version != read->version || slot->era != kept->era || slot->from < read->from)
        *slot = *read;
    pthread_mutex_unlock(&kept->lock);
}

void kept_widenings_forget(KeptWidenings *kept)
{
    kept->era++;
}
