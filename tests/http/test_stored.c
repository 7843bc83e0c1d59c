/* What users have stored must open in every later release. tests/stored holds a backup of each released
 * format, of made-up data with a model of every kind whose form it brought, and the replies that it gave.
 * Never make one of them anew. */
#include <glib/gstdio.h>
#include <sqlite3.h>

#include "tests/support/http.h"

/* Processors round differently. */
#define TOLERANCE 1e-3

/* Later releases may add keys. */
static void assert_holds(json_t *reply, json_t *expected)
{
    const char *key;
    size_t index;
    json_t *part;
    if (json_is_number(expected)) {
        double value = json_number_value(expected);
        assert_true(json_is_number(reply));
        assert_near(json_number_value(reply), value, TOLERANCE * (1 + fabs(value)));
    } else if (json_is_array(expected)) {
        assert_int_equal(json_array_size(reply), json_array_size(expected));
        json_array_foreach (expected, index, part)
            assert_holds(json_array_get(reply, index), part);
    } else if (json_is_object(expected)) {
        json_object_foreach (expected, key, part)
            assert_holds(json_object_get(reply, key), part);
    } else {
        assert_true(json_equal(reply, expected));
    }
}

static void assert_replies_of_format(const Daemon *daemon, int format, size_t count)
{
    g_autofree char *file = g_strdup_printf("%s/tests/stored/format%d.json", SOURCE_DIR, format);
    json_auto_t *replies = json_load_file(file, 0, NULL);
    assert_int_equal(json_object_size(replies), count);
    const char *path;
    json_t *expected;
    json_object_foreach (replies, path, expected) {
        json_auto_t *reply = http_json(daemon, 200, "GET", path, NULL);
        assert_holds(reply, expected);
    }
}

/* Returns the path of the copy. */
static char *copy_format(const Daemon *daemon, int format)
{
    g_autofree char *stored = g_strdup_printf("%s/tests/stored/format%d.db", SOURCE_DIR, format);
    g_autofree char *folder = daemon_data_path(daemon, NULL), *bytes = NULL;
    g_autofree char *file = g_build_filename(folder, "forecastd.db", NULL);
    gsize size = 0;
    assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
    assert_succeeds(g_file_get_contents(stored, &bytes, &size, &error));
    assert_succeeds(g_file_set_contents(file, bytes, (gssize)size, &error));
    return g_steal_pointer(&file);
}

static void start_on_format(Daemon *daemon, int format)
{
    g_free(copy_format(daemon, format));
    daemon_start(daemon);
}

static void test_format_1_opens_whole(void **state)
{
    Daemon *daemon = *state;
    start_on_format(daemon, 1);
    assert_replies_of_format(daemon, 1, 15);

    http_expect(daemon, 200, "POST", "/v1/datasets/added/points?categories=c", "t,c\n1,bogo\n");
    daemon_restart(daemon);
    g_autofree char *listed = http_text(daemon, 200, "GET", "/v1/datasets/added/points?format=csv", NULL);
    assert_contains(listed, ",c,1,bogo");
    http_expect(daemon, 204, "DELETE", "/v1/datasets/added", NULL);
    assert_replies_of_format(daemon, 1, 15);
}

static void test_format_2_opens_whole(void **state)
{
    start_on_format(*state, 2);
    assert_replies_of_format(*state, 2, 19);
}

static void start_on_changed_format(Daemon *daemon, int format, const char *sql)
{
    g_autofree char *file = copy_format(daemon, format);
    sqlite3 *database = NULL;
    sqlite3_open(file, &database);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
    daemon_start(daemon);
}

static void test_the_old_default_schedule_alone_gains_drift(void **state)
{
    start_on_changed_format(
        *state, 2,
        "UPDATE models SET spec = json_set(spec, '$.retrain', json_object('every', iif(name = 'arima', '2d', "
        "'1d'), 'if_new_data', json('true'))) WHERE name IN ('linear', 'arima', 'stay')");
    static const char *const names[] = {"linear", "arima", "stay", "profile"};
    for (size_t n = 0; n < G_N_ELEMENTS(names); n++) {
        g_autofree char *path = g_strconcat("/v1/models/", names[n], NULL);
        g_autofree char *model = http_text(*state, 200, "GET", path, NULL);
        assert_int_equal(strstr(model, "\"on_drift\":true") != NULL, n == 0);
    }
}

static void test_format_3_opens_whole(void **state)
{
    start_on_format(*state, 3);
    assert_replies_of_format(*state, 3, 12);
}

/* It has a chunk in each encoding, and a point in the log. */
static void test_format_4_opens_whole(void **state)
{
    start_on_format(*state, 4);
    assert_replies_of_format(*state, 4, 5);
}

/* It has attributes in several blocks, one with more names than it numbers, and documents in both indexes. */
static void test_format_5_opens_whole(void **state)
{
    start_on_format(*state, 5);
    assert_replies_of_format(*state, 5, 6);
}

static void test_text_that_an_earlier_release_stored_is_embedded(void **state)
{
    start_on_changed_format(
        *state, 1, "UPDATE documents SET embedding = NULL; UPDATE datasets SET embedded = 0, width = 0");
    json_auto_t *summary = http_json(*state, 200, "GET", "/v1/datasets/d", NULL);
    json_int_t embedded = json_integer_value(json_object_get(summary, "embedded_documents"));
    assert_true(embedded > 0 && embedded == json_integer_value(json_object_get(summary, "documents")));
    http_expect(*state, 200, "PUT", "/v1/models/text?wait=true",
                "{\"dataset\":\"d\",\"kind\":\"linear\",\"horizon\":1}");
    g_autofree char *versions = http_text(*state, 200, "GET", "/v1/models/text/versions", NULL);
    assert_contains(versions, "\"embedder\":\"builtin:hashed-1\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSTARTED_DAEMON_TEST(test_format_1_opens_whole),
        UNSTARTED_DAEMON_TEST(test_format_2_opens_whole),
        UNSTARTED_DAEMON_TEST(test_the_old_default_schedule_alone_gains_drift),
        UNSTARTED_DAEMON_TEST(test_format_3_opens_whole),
        UNSTARTED_DAEMON_TEST(test_format_4_opens_whole),
        UNSTARTED_DAEMON_TEST(test_format_5_opens_whole),
        UNSTARTED_DAEMON_TEST(test_text_that_an_earlier_release_stored_is_embedded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
