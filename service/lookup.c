#include "service/lookup.h"

#include <inttypes.h>
#include <math.h>

#include "core/base/haste.h"
#include "core/compose/outcome/predictions.h"
#include "service/models.h"
#include "service/roster.h"

static char *why_no_version(const JobView *job)
{
    const JobRecord *record = job ? job->record : NULL;
    if (!record || record->state == JOB_SUCCEEDED)
        return g_strdup("POST to its /train to make one");
    if (record->state == JOB_QUEUED)
        return g_strdup_printf("its training, job %" PRId64 ", is queued; try again when that has ended",
                               record->id);
    if (record->state == JOB_RUNNING)
        return g_strdup_printf("its training, job %" PRId64 ", is %.0f%% done; try again in about %.0f s",
                               record->id, 100 * job->progress, fmax(1, job->seconds_left));
    if (record->state == JOB_CANCELLED)
        return g_strdup_printf("job %" PRId64 " was cancelled; POST to its /train to make one", record->id);
    return g_strdup_printf("its training, job %" PRId64 ", failed: %s", record->id, record->error);
}

static Loaded *load_or_retrain(Service *service, const char *model, int64_t number, GError **error)
{
    bool damaged = false;
    Loaded *loaded = registry_get(service->registry, model, number, &damaged, error);
    if (damaged)
        roster_note_damage(service, model);
    return loaded;
}

/* A miss may only mean that a swap was under way: storage had pruned the version, or taken the first one, and
 * the registry had not been told yet. */
Loaded *service_load_version(Service *service, const char *model, int64_t number, GError **error)
{
    if (haste_is_on()) {
        g_autoptr(Loaded) at_hand = registry_peek(service->registry, model, number);
        return haste_allows(at_hand != NULL, error) ? g_steal_pointer(&at_hand) : NULL;
    }
    for (int64_t active = 0;;) {
        g_autoptr(GError) miss = NULL;
        Loaded *loaded = load_or_retrain(service, model, number, &miss);
        if (loaded)
            return loaded;
        if (active && number == VERSION_ACTIVE && g_error_matches(miss, FORECASTD_ERROR, ERROR_NOT_FOUND))
            change_await(service);
        g_autoptr(ModelView) view = service_model(service, model, 0, error);
        if (!view)
            return NULL;
        if (!view->active) {
            g_autofree char *why = why_no_version(view->job);
            return FAIL_NULL(error, ERROR_CONFLICT, "model %s has no version yet: %s", model, why);
        }
        if (view->active == active) {
            if (number == VERSION_ACTIVE && g_error_matches(miss, FORECASTD_ERROR, ERROR_DAMAGED) &&
                roster_is_mending(service, model))
                return FAIL_NULL(error, ERROR_UNAVAILABLE, "%s; a new one is being trained", miss->message);
            g_propagate_error(error, g_steal_pointer(&miss));
            return NULL;
        }
        active = view->active;
    }
}

Loaded *service_find_version(Service *service, const char *model, int64_t number, GError **error)
{
    g_autoptr(Loaded) loaded = service_load_version(service, model, number, error);
    if (loaded && version_label(loaded->version))
        return FAIL_NULL(error, ERROR_UNPROCESSABLE,
                         "model %s predicts the attribute %s of each item, not a series; use GET "
                         "/v1/models/%s/predictions",
                         model, version_label(loaded->version), model);
    return g_steal_pointer(&loaded);
}
