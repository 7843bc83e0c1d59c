/* Data, specs and questions that the tests of models, jobs and schedules share. */
#pragma once

#include "tests/support/http.h"

#define FIRST_HOUR 1704067200 /* 2024-01-01 */

/* `more` is empty, or further keys after a comma. */
#define QUICK_SPEC(more) "{\"dataset\": \"d\", \"kind\": \"linear\", \"horizon\": 24" more "}"
#define MANUAL_SPEC QUICK_SPEC(", \"retrain\": false")
/* Needs post_large_dataset, and trains for far longer than any test waits. */
#define SLOW_SPEC(more) \
    "{\"dataset\": \"large\", \"kind\": \"tsmixer\", \"horizon\": 96, \"lookback\": 512" more "}"

/* Posts hours `first` to `end` - 1 of the dataset d: a daily wave of this height, and a little noise. */
void post_wave(const Daemon *daemon, int first, int end, double height);
void post_hours(const Daemon *daemon, int first, int end);
void post_large_dataset(const Daemon *daemon);

/* Of the reply to a GET; null reads as 0. */
int64_t get_integer(const Daemon *daemon, const char *url, const char *path);
size_t get_count(const Daemon *daemon, const char *url);

/* These return the id of the job; the second once it runs. */
int64_t put_queued(const Daemon *daemon, const char *model, const char *spec);
int64_t put_running(const Daemon *daemon, const char *model, const char *spec);

json_t *get_job(const Daemon *daemon, int64_t id);
bool job_is(const Daemon *daemon, int64_t id, const char *state);
json_t *cancel_job(const Daemon *daemon, int64_t id);

/* Changes the database as time or a bad disk would; the second while the daemon is stopped. */
void run_sql(const Daemon *daemon, const char *sql);
void restart_after_sql(Daemon *daemon, const char *sql);
