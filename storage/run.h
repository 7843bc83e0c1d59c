/* Points of one series in strictly ascending time. Private to storage/. */
#pragma once

#include "core/series/snapshot.h"

/* A zeroed Run is empty. One with no capacity is a view of another's points. */
typedef struct {
    int64_t *times;
    double *values;
    size_t count, capacity;
} Run;

void run_clear(Run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static inline Run run_slice(Run run, size_t start, size_t end)
{
    return start < end ? (Run){run.times + start, run.values + start, end - start, 0} : (Run){0};
}

/* How many points come before `time`. */
size_t run_count_before(Run run, int64_t time);
/* A view of the points from `from` to `to`, inclusive. */
Run run_between(Run run, int64_t from, int64_t to);

/* Those that allocate fail with ERROR_TOO_LARGE, or keep the error that is already set. */

/* Makes room for `count` points in all, which may move them. */
bool run_reserve(Run *run, size_t count, GError **error);
/* `later` comes after the run's last point. */
bool run_append(Run *run, Run later, GError **error);
/* Fills the empty `merged` with the points of both; where they share a time, `newer` wins. */
bool run_merge(Run *merged, Run older, Run newer, GError **error);
/* Upserts `newer` into `run`. */
bool run_overlay(Run *run, Run newer, GError **error);
/* Takes out the points from `from` to `to`, inclusive. */
void run_remove(Run *run, int64_t from, int64_t to);
/* Keeps the points from `start` on. */
void run_drop_front(Run *run, size_t start);
