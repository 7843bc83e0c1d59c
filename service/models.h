/* Storing, showing and deleting models, and choosing among their versions. These calls block. */
#pragma once

#include "service/jobs.h"

typedef struct {
    char *name;
    json_t *spec;             /* with its defaults resolved, once a version has been trained on it */
    int64_t active;           /* 0 for none */
    bool provisional, pinned; /* the active version is */
    int64_t created, updated;
    int64_t next_training; /* 0 if none is due on the data so far, or one is under way */
    JobView *job;          /* may be NULL */
} ModelView;

void model_view_free(ModelView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModelView, model_view_free)

/* Checks the spec against its dataset and stores it. If it is new or has changed, this cancels the model's
 * jobs and queues a training. *training gets the id of the training that is under way, or 0. */
bool service_put_model(Service *service, const char *name, const json_t *spec, int64_t *training,
                       GError **error);
/* With its versions and jobs. */
bool service_delete_model(Service *service, const char *name, GError **error);

/* Shows the model with that job, or for 0 with its newest training. */
ModelView *service_model(Service *service, const char *name, int64_t job, GError **error);
/* Of ModelView, by name: at most `limit` of those whose names come after `after`, which may be NULL. */
GPtrArray *service_models(Service *service, const char *after, size_t limit, bool *more, GError **error);

typedef struct {
    VersionRecord *record;
    json_t *spec, *report; /* the spec has its defaults resolved */
    bool active;
} VersionView;

/* Of VersionView, newest first. */
GPtrArray *service_versions(Service *service, const char *name, GError **error);
/* Makes that version active and keeps it so. With 0, lets the next training replace the active version. */
bool service_pin_version(Service *service, const char *name, int64_t number, GError **error);
