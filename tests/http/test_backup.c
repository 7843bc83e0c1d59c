/* Backups: under writes, several at once, by clients that stall or vanish, and without room. */
#include <pthread.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/support/http.h"

#define D "/v1/datasets/d"
#define M "/v1/models/m"
#define BUSY "/v1/datasets/busy/points"
#define AT_ONCE 4

static void post_steps(const Daemon *daemon, int first, int end)
{
    g_autoptr(GString) table = g_string_new("step,item,y\n");
    for (int step = first; step < end; step++)
        g_string_append_printf(table, "%d,a,%d\n%d,b,%d\n", step, step * step % 17, step, step % 5);
    http_expect(daemon, 200, "POST", D "/points", table->str);
}

static bool has_scores(const Daemon *daemon)
{
    json_auto_t *accuracy = http_json(daemon, 200, "GET", M "/accuracy", NULL);
    return json_is_true(json_object_get(accuracy, "up_to_date")) &&
           json_number_value(json_object_get(json_object_get(accuracy, "overall"), "points")) > 0;
}

static void store_one_of_everything(const Daemon *daemon)
{
    post_steps(daemon, 0, 150);
    http_expect(daemon, 200, "POST", D "/documents", "step,text\n3,Strike called\n90,Strike ended\n");
    http_expect(daemon, 200, "POST", D "/attributes", "item,region,floors\na,north,2\nb,south,3\n");
    http_expect(daemon, 200, "PUT", M "?wait=true",
                "{\"dataset\": \"d\", \"kind\": \"theta\", \"horizon\": 3, \"retrain\": false}");
    post_steps(daemon, 150, 160);
    await_true(has_scores(daemon));
}

static char *read_everything(const Daemon *daemon)
{
    static const char *const paths[] = {D "/points",   D "/documents", D "/attributes",
                                        M "/versions", M "/accuracy",  M "/forecast?samples=3",
                                        "/v1/jobs"};
    await_true(has_scores(daemon));
    GString *all = g_string_new(NULL);
    for (size_t p = 0; p < G_N_ELEMENTS(paths); p++) {
        g_autofree char *text = http_text(daemon, 200, "GET", paths[p], NULL);
        g_string_append(all, text);
    }
    return g_string_free(all, false);
}

typedef struct {
    const Daemon *daemon;
    atomic_int acknowledged, refused;
    atomic_bool done;
} Feed;

static void *post_pairs(void *data)
{
    Feed *feed = data;
    for (int step = 0; !feed->done; step++) {
        g_autofree char *pair = g_strdup_printf("step,item,y\n%d,a,1\n%d,b,2\n", step, step);
        g_autoptr(Reply) reply = http_send(feed->daemon, "POST", BUSY, pair);
        if (reply->status == 200)
            feed->acknowledged++;
        else
            feed->refused++;
    }
    return NULL;
}

static void restore(Daemon *daemon, const Reply *backup)
{
    assert_int_equal(backup->status, 200);
    daemon_stop(daemon);
    g_autofree char *path = daemon_data_path(daemon, "forecastd.db");
    assert_true(g_file_set_contents(path, backup->body->str, (gssize)backup->body->len, NULL));
    daemon_start(daemon);
}

static void test_backups_taken_at_once_under_writes_restore_whole(void **state)
{
    Daemon *daemon = *state;
    store_one_of_everything(daemon);
    g_autofree char *expected = read_everything(daemon);
    Feed feed = {.daemon = daemon};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, post_pairs, &feed), 0);
    await_true(feed.acknowledged >= 5);
    int pairs_before = feed.acknowledged;
    Pending *pending[AT_ONCE];
    Reply *backups[AT_ONCE];
    for (size_t b = 0; b < AT_ONCE; b++)
        pending[b] = http_begin(daemon, (Call){.method = "GET", .path = "/v1/backup"});
    for (size_t b = 0; b < AT_ONCE; b++)
        backups[b] = http_finish(pending[b]);
    feed.done = true;
    pthread_join(thread, NULL);
    assert_int_equal(feed.refused, 0);

    for (size_t b = 0; b < AT_ONCE; b++) {
        http_expect(daemon, 204, "DELETE", M, NULL);
        http_expect(daemon, 204, "DELETE", D, NULL);
        restore(daemon, backups[b]);
        reply_free(backups[b]);
        g_autofree char *restored = read_everything(daemon);
        assert_string_equal(restored, expected);
        json_auto_t *busy = http_json(daemon, 200, "GET", "/v1/datasets/busy", NULL);
        json_int_t points = json_integer_value(json_object_get(busy, "points"));
        assert_int_equal(points % 2, 0);
        assert_in_range(points / 2, pairs_before, feed.acknowledged);
    }
}

/* More than a socket's buffers hold. */
static void store_megabytes(const Daemon *daemon)
{
    g_autofree char *text = g_strnfill(50000, 'x');
    g_autoptr(GString) table = g_string_new("step,text\n");
    for (int step = 0; step < 240; step++)
        g_string_append_printf(table, "%d,%s\n", step, text);
    http_expect(daemon, 200, "POST", D "/documents", table->str);
}

/* By their own names, or by those that they link to. */
static size_t count_copies(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    assert_non_null(listing);
    size_t count = 0;
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL), *target = g_file_read_link(path, NULL);
        count += strstr(target ? target : path, "/data/backup") != NULL;
    }
    return count;
}

static size_t count_open_copies(const Daemon *daemon)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", daemon->pid);
    return count_copies(folder);
}

static size_t count_named_copies(const Daemon *daemon)
{
    g_autofree char *folder = daemon_data_path(daemon, NULL);
    return count_copies(folder);
}

static bool can_empty_wal(const Daemon *daemon)
{
    g_autofree char *path = daemon_data_path(daemon, "forecastd.db");
    sqlite3 *database;
    bool emptied =
        sqlite3_open(path, &database) == SQLITE_OK &&
        sqlite3_exec(database, "PRAGMA user_version", NULL, NULL, NULL) == SQLITE_OK &&
        sqlite3_wal_checkpoint_v2(database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL) == SQLITE_OK;
    sqlite3_close(database);
    return emptied;
}

static void test_clients_that_stall_hold_no_wal_and_leave_no_file(void **state)
{
    Daemon *daemon = *state;
    store_megabytes(daemon);
    int clients[AT_ONCE];
    for (size_t c = 0; c < AT_ONCE; c++) {
        clients[c] = http_connect(daemon);
        http_write(clients[c], "GET /v1/backup HTTP/1.1\r\nHost: localhost\r\n\r\n");
    }
    for (size_t c = 0; c < AT_ONCE; c++) {
        char first;
        assert_int_equal(read(clients[c], &first, 1), 1);
    }
    http_problem(daemon, 503, "GET", "/v1/backup", NULL, "backups are under way");
    post_steps(daemon, 0, 10);
    await_true(can_empty_wal(daemon));
    assert_int_equal(count_open_copies(daemon), AT_ONCE);
    assert_int_equal(count_named_copies(daemon), 0);
    for (size_t c = 0; c < AT_ONCE; c++)
        close(clients[c]);
    await_true(count_open_copies(daemon) == 0);
    http_expect(daemon, 200, "GET", "/v1/backup", NULL);
}

static void test_a_backup_that_runs_out_of_room_is_a_507_and_leaves_no_file(void **state)
{
    Daemon *daemon = *state;
    post_steps(daemon, 0, 10);
    struct rlimit usual;
    assert_int_equal(prlimit(daemon->pid, RLIMIT_FSIZE, NULL, &usual), 0);
    assert_int_equal(prlimit(daemon->pid, RLIMIT_FSIZE, &(struct rlimit){40000, usual.rlim_max}, NULL), 0);
    http_problem(daemon, 507, "GET", "/v1/backup", NULL, "disk");
    assert_int_equal(count_open_copies(daemon) + count_named_copies(daemon), 0);
    assert_int_equal(prlimit(daemon->pid, RLIMIT_FSIZE, &usual, NULL), 0);
    http_expect(daemon, 200, "GET", "/v1/backup", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(test_backups_taken_at_once_under_writes_restore_whole),
        DAEMON_TEST(test_clients_that_stall_hold_no_wal_and_leave_no_file),
        DAEMON_TEST(test_a_backup_that_runs_out_of_room_is_a_507_and_leaves_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
