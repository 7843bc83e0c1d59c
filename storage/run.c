#include "storage/run.h"

#include <string.h>

void run_clear(Run *run)
{
    g_free(run->times);
    g_free(run->values);
    *run = (Run){0};
}

size_t run_count_before(Run run, int64_t time)
{
    return time == TIME_EARLIEST ? 0 : times_count_until(run.times, run.count, time - 1);
}

Run run_between(Run run, int64_t from, int64_t to)
{
    return run_slice(run, run_count_before(run, from), times_count_until(run.times, run.count, to));
}

bool run_reserve(Run *run, size_t count, GError **error)
{
    if (count <= run->capacity)
        return true;
    size_t capacity = MAX(count, 2 * run->capacity);
    int64_t *times = g_try_realloc_n(run->times, capacity, sizeof *times);
    run->times = times ? times : run->times;
    double *values = g_try_realloc_n(run->values, capacity, sizeof *values);
    run->values = values ? values : run->values;
    if (times && values) {
        run->capacity = capacity;
        return true;
    }
    if (error && *error)
        return false;
    return FAIL(error, ERROR_TOO_LARGE, "there is not enough memory for %zu points: ask for fewer", count);
}

bool run_append(Run *run, Run later, GError **error)
{
    if (later.count == 0)
        return true;
    if (!run_reserve(run, run->count + later.count, error))
        return false;
    memcpy(run->times + run->count, later.times, later.count * sizeof *later.times);
    memcpy(run->values + run->count, later.values, later.count * sizeof *later.values);
    run->count += later.count;
    return true;
}

bool run_merge(Run *merged, Run older, Run newer, GError **error)
{
    size_t count = older.count + newer.count, i = 0, j = 0;
    if (!run_reserve(merged, count, error))
        return false;
    while (merged->count < count && i < older.count && j < newer.count) {
        bool takes_older = older.times[i] < newer.times[j];
        merged->times[merged->count] = takes_older ? older.times[i] : newer.times[j];
        merged->values[merged->count++] = takes_older ? older.values[i] : newer.values[j];
        i += older.times[i] <= newer.times[j];
        j += !takes_older;
    }
    return run_append(merged, run_slice(older, i, older.count), error) &&
           run_append(merged, run_slice(newer, j, newer.count), error);
}

bool run_overlay(Run *run, Run newer, GError **error)
{
    if (newer.count == 0)
        return true;
    if (run->count == 0 || run->times[run->count - 1] < newer.times[0])
        return run_append(run, newer, error);
    size_t untouched = run_count_before(*run, newer.times[0]);
    g_auto(Run) merged = {0};
    if (!run_merge(&merged, run_slice(*run, untouched, run->count), newer, error))
        return false;
    run->count = untouched;
    return run_append(run, merged, error);
}

static void close_up(Run *run, size_t start, size_t end)
{
    if (start >= end)
        return;
    memmove(run->times + start, run->times + end, (run->count - end) * sizeof *run->times);
    memmove(run->values + start, run->values + end, (run->count - end) * sizeof *run->values);
    run->count -= end - start;
}

void run_remove(Run *run, int64_t from, int64_t to)
{
    close_up(run, run_count_before(*run, from), times_count_until(run->times, run->count, to));
}

void run_drop_front(Run *run, size_t start)
{
    close_up(run, 0, start);
}
