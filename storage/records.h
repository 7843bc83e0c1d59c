/* What models.c, jobs.c and vigils.c share inside a transaction. Private to storage/; failures stick to
 * `sql`. */
#pragma once

#include "storage/jobs.h"
#include "storage/sql.h"

/* NULL, with ERROR_NOT_FOUND, if there is none. */
ModelRecord *models_find(Sql *sql, const char *name);
void models_set_schedule(Sql *sql, int64_t model, const ScheduleState *schedule);
/* Stores the model's next version, promotes it as NewVersion says, and prunes. Returns its number. */
int64_t models_add_version(Store *store, const ModelRecord *model, int64_t job, const NewVersion *version);

/* Gives the version that was just stored the vigil of the model's active one, or a new one. */
void vigils_assign(Sql *sql, const ModelRecord *model, int64_t number, const NewVersion *version);
/* Deletes those that no version has any more. */
void vigils_prune(Sql *sql, int64_t model);

/* Returns the id of the new job, or of the training that was waiting already. */
int64_t jobs_queue(Sql *sql, int64_t model, JobType type, const char *trigger, const char *request);
