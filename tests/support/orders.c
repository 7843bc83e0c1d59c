#include "tests/support/orders.h"

#include <inttypes.h>
#include <sqlite3.h>

#include "storage/store.h"

void post_wave(const Daemon *daemon, int first, int end, double height)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(first);
    g_autoptr(GString) table = g_string_new("timestamp,load\n");
    for (int hour = first; hour < end; hour++)
        g_string_append_printf(table, "%d,%.3f\n", FIRST_HOUR + 3600 * hour,
                               50 + height * sin(hour * G_PI / 12) + g_rand_double_range(random, -1, 1));
    http_expect(daemon, 200, "POST", "/v1/datasets/d/points", table->str);
}

void post_hours(const Daemon *daemon, int first, int end)
{
    post_wave(daemon, first, end, 10);
}

void post_large_dataset(const Daemon *daemon)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) table = g_string_new("timestamp,a,b,c,d,e,f");
    for (int hour = 0; hour < 8000; hour++) {
        g_string_append_printf(table, "\n%d", FIRST_HOUR + 3600 * hour);
        for (int field = 1; field <= 6; field++)
            g_string_append_printf(table, ",%d", hour * field % 97 + g_rand_int_range(random, 0, 10));
    }
    http_expect(daemon, 200, "POST", "/v1/datasets/large/points", table->str);
}

int64_t get_integer(const Daemon *daemon, const char *url, const char *path)
{
    json_auto_t *json = http_json(daemon, 200, "GET", url, NULL);
    return json_is_null(json_at(json, path)) ? 0 : integer_at(json, path);
}

size_t get_count(const Daemon *daemon, const char *url)
{
    json_auto_t *json = http_json(daemon, 200, "GET", url, NULL);
    assert_true(json_is_array(json));
    return json_array_size(json);
}

int64_t put_queued(const Daemon *daemon, const char *model, const char *spec)
{
    g_autofree char *url = g_strdup_printf("/v1/models/%s", model);
    json_auto_t *reply = http_json(daemon, 202, "PUT", url, spec);
    return integer_at(reply, "job.id");
}

int64_t put_running(const Daemon *daemon, const char *model, const char *spec)
{
    int64_t id = put_queued(daemon, model, spec);
    await_true(job_is(daemon, id, "running"));
    return id;
}

static json_t *ask_job(const Daemon *daemon, const char *method, int64_t id)
{
    g_autofree char *url = g_strdup_printf("/v1/jobs/%" PRId64, id);
    return http_json(daemon, 200, method, url, NULL);
}

json_t *get_job(const Daemon *daemon, int64_t id)
{
    return ask_job(daemon, "GET", id);
}

bool job_is(const Daemon *daemon, int64_t id, const char *state)
{
    json_auto_t *job = get_job(daemon, id);
    return g_str_equal(text_at(job, "state"), state);
}

json_t *cancel_job(const Daemon *daemon, int64_t id)
{
    return ask_job(daemon, "DELETE", id);
}

void run_sql(const Daemon *daemon, const char *sql)
{
    g_autofree char *path = daemon_data_path(daemon, STORE_FILE);
    sqlite3 *database;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    sqlite3_busy_timeout(database, 60000);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    assert_true(sqlite3_changes(database) > 0);
    sqlite3_close(database);
}

void restart_after_sql(Daemon *daemon, const char *sql)
{
    daemon_stop(daemon);
    run_sql(daemon, sql);
    daemon_start(daemon);
}
