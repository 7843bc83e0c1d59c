#include "service/adaptation.h"

#include "service/roster.h"
#include "storage/vigils.h"

static Adaptation gist_of(int64_t version_id, const VigilRecord *record)
{
    const Vigil *vigil = &record->vigil;
    return (Adaptation){version_id, vigil->error.drifting, live_error_ratio(&vigil->error), record->called,
                        live_coverage_widening(&vigil->coverage)};
}

Adaptation adaptation_recall(Store *store, int64_t version_id)
{
    VigilRecord record = {0};
    g_autoptr(GError) error = NULL;
    if (version_id && !store_vigil(store, version_id, &record, &error))
        g_warning("cannot read a version's live errors: %s", error->message);
    return gist_of(version_id, &record);
}

Adaptation service_adaptation(Service *service, const char *model)
{
    HOLD(&service->lock);
    const Model *found = roster_find(service, model, NULL);
    return found ? found->adaptation : (Adaptation){0};
}
