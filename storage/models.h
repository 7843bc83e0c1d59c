/* Models and their versions. Specs and reports are JSON text that storage does not look into. Times are
 * microseconds since 1970, with 0 for never. A call on a model that does not exist is ERROR_NOT_FOUND. */
#pragma once

#include "storage/store.h"

/* What the scheduler must remember across a restart. */
typedef struct {
    int64_t trained;                 /* when the last training read its data */
    uint64_t points_written, writes; /* the dataset's counters then */
    int64_t failed;                  /* when the last training failed */
    int64_t failures;                /* in a row */
} ScheduleState;

typedef struct {
    int64_t id; /* never used twice, even by a model of the same name */
    char *name, *dataset, *spec;
    int64_t generation; /* 1 at first, and one more with each change of the spec */
    int64_t created, updated;
    int64_t active, active_id; /* the active version's number and id; 0 for none */
    bool active_provisional;
    bool pinned;
    int64_t last_number; /* of any version so far, pruned or not */
    ScheduleState schedule;
} ModelRecord;

void model_record_free(ModelRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModelRecord, model_record_free)

typedef struct {
    const char *name, *dataset, *spec;
    /* With a new or changed spec, a training with this trigger is queued in the same commit, unless one is
     * queued already. NULL for none. */
    const char *trigger;
} ModelOrder;

/* Creates the model or replaces its spec; the same text again changes nothing. A change clears the failures.
 * `job` gets the id of the queued training, or 0. ERROR_NOT_FOUND if there is no such dataset. */
ModelRecord *store_put_model(Store *store, const ModelOrder *order, bool *changed, int64_t *job,
                             GError **error);
ModelRecord *store_model(Store *store, const char *name, GError **error);
/* Of ModelRecord, by name. */
GPtrArray *store_models(Store *store, GError **error);
/* With its versions and its jobs. */
bool store_delete_model(Store *store, const char *name, GError **error);

/* Makes that version active and pins it, or with a number of 0 unpins. Returns the model as it now is. */
ModelRecord *store_pin_version(Store *store, const char *name, int64_t number, GError **error);

typedef struct {
    int64_t id; /* never used twice, by any model */
    int64_t number, generation, created, job;
    char *dataset, *kind, *spec, *report;
    size_t size; /* of its bytes */
    bool provisional;
} VersionRecord;

void version_record_free(VersionRecord *record);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VersionRecord, version_record_free)

/* Of VersionRecord, newest first. */
GPtrArray *store_versions(Store *store, const char *model, GError **error);
VersionRecord *store_version(Store *store, const char *model, int64_t number, GError **error);
GBytes *store_version_bytes(Store *store, int64_t id, GError **error);
