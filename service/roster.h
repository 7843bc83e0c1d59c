/* The models in memory. Every call needs the service's lock, and one that alters them a CHANGE. */
#pragma once

#include "service/state.h"

GHashTable *roster_new(void);
/* Reads the models from storage, at the start. */
bool roster_load(Service *service, GError **error);

/* ERROR_NOT_FOUND if there is none. */
Model *roster_find(Service *service, const char *name, GError **error);
/* Takes a record that storage has just returned, and tells the registry and the scheduler. `active` is its
 * active version if the caller has that at hand, or NULL. */
Model *roster_update(Service *service, ModelRecord *record, Loaded *active);
/* The model must have no jobs. */
void roster_remove(Service *service, Model *model);

/* When the model is next to be trained. Never, while a training is queued or running. */
Due roster_due(Service *service, const Model *model, int64_t now);
/* The newest training that has not ended, or NULL. */
Job *model_training(const Model *model);

/* Has the scheduler retrain a model whose active version does not load. Takes the service's lock itself. */
void roster_note_damage(Service *service, const char *name);
/* Whether a training of such a model is under way, or about to be. Also takes the lock. */
bool roster_is_mending(Service *service, const char *name);
