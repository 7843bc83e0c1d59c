/* The series that a forecast covers once its data is read, with where each starts and the places that it is
 * wanted at. Places are as in question.h. Private to core/compose. */
#pragma once

#include "core/compose/forecast/request.h"
#include "core/evaluate/inquiry.h"

typedef struct {
    const ForecastRequest *request;
    Panel *panel;
    size_t count;
    Origin *origins;            /* [count] in the order of the entries */
    const Wanted **wanted;      /* [count] */
    size_t places, most_places; /* of all series, and of any one */
    int64_t until;              /* as Question.until */
    size_t charged;             /* for the panel */
    bool more;                  /* there is a next page */
} Scope;

/* The caller clears `scope`, even on failure. */
bool scope_start(Scope *scope, const ForecastRequest *request, const Snapshot *snapshot, GError **error);
void scope_clear(Scope *scope);

/* Fills out[most_places], unless it is NULL, for the series at this position. Returns how many. Where the
 * clocks change, a place may be passed over, or stand for several times. */
size_t scope_places(const Scope *scope, size_t position, int64_t *out);
/* The same for the times that those places stand for. */
size_t scope_times(const Scope *scope, size_t position, int64_t *out);
/* How many steps of the model's horizon the forecast of this series draws on. */
size_t scope_model_steps(const Scope *scope, size_t position);
/* The step (see local_clock.h) that this series continues from, on a regular layout. */
int64_t scope_origin_step(const Scope *scope, size_t position);
/* For outlook_ask. Borrows the scope. */
Asking scope_asking(const Scope *scope, size_t paths);
/* The grid whose labels the entry of this series carries. */
const Grid *scope_grid(const Scope *scope, size_t position);
/* The time that this series continues from, on an irregular layout. */
int64_t scope_start_time(const Scope *scope, size_t position);
bool scope_has_ended(const Scope *scope, size_t position);
