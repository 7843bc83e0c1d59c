/* When a model is next to be trained. Pure: the answer follows from what is stored and from the time, so a
 * restart changes nothing, and a schedule that was missed many times is due once. Times are microseconds
 * since 1970. */
#pragma once

#include "core/compose/spec.h"
#include "storage/datasets.h"
#include "storage/models.h"

typedef struct {
    Retrain retrain;
    ScheduleState last;   /* `trained` is 0 while every training of this spec has failed */
    DatasetState dataset; /* now */
    int64_t ordered;      /* when the spec was stored */
    int64_t ended, took;  /* of the last training; 0 if there was none */
    int64_t drifted;      /* when drift last called for a training that could still help; else 0 */
    bool damaged;         /* the active version does not load */
    size_t given_up;      /* the last trainings in a row that were, for killing the daemon */
} ScheduleFacts;

/* The first may be the fault of a power cut or of another program, so the schedule tries once more. */
#define MOST_GIVEN_UP 2

typedef struct {
    int64_t time;        /* may be past; TIME_LATEST if nothing is due until the facts change */
    const char *trigger; /* every, at, after_points, drift, new_data or damaged */
} Due;

Due schedule_next(const ScheduleFacts *facts, int64_t now);
