/* Datasets, points, documents and attributes, over HTTP. */
#include <sys/resource.h>

#include "tests/support/orders.h"

#define D "/v1/datasets/d"
#define SALES \
    "item,time,sales,price\n" \
    "a&b,2024-01-01,1,0.1\na&b,2024-01-02,2,0.2\na&b,2024-01-03,3,\na&b,2024-01-05,5,\n" \
    "c:1,2024-01-02,7,\nc:1,2024-01-03,8,\n"

static void assert_json(const json_t *actual, const char *expected)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(expected), "'", '"');
    json_auto_t *parsed = json_loads(quoted, JSON_DECODE_ANY, NULL);
    assert_non_null(parsed);
    if (!json_equal(actual, parsed))
        fail_msg("%s is not %s", json_dumps(actual, JSON_ENCODE_ANY), quoted);
}

static void assert_member(const Daemon *daemon, const char *method, const char *path, const char *body,
                          const char *key, const char *expected)
{
    json_auto_t *reply = http_json(daemon, 200, method, path, body);
    assert_json(json_object_get(reply, key), expected);
}

/* One member of every row, following the links to the last page. */
static void assert_column(const Daemon *daemon, const char *first, const char *key, size_t pages,
                          const char *expected)
{
    json_auto_t *column = json_array();
    for (char *path = g_strdup(first); path; pages--) {
        g_autoptr(Reply) reply = http_send(daemon, "GET", path, NULL);
        assert_int_equal(reply->status, 200);
        assert_true(pages > 0);
        json_auto_t *rows = json_loads(reply->body->str, 0, NULL);
        for (size_t i = 0; i < json_array_size(rows); i++)
            json_array_append(column, json_object_get(json_array_get(rows, i), key));
        g_autofree char *link = reply_header_value(reply, "Link");
        g_free(path);
        path = link ? g_strndup(link + 1, strcspn(link + 1, ">")) : NULL;
    }
    assert_int_equal(pages, 0);
    assert_json(column, expected);
}

static void test_points_are_upserted_filtered_and_paged(void **state)
{
    Daemon *daemon = *state;
    assert_member(daemon, "POST", D "/points", SALES, "points", "8");
    http_expect(daemon, 200, "POST", D "/points", "[{\"item\":\"c:1\",\"time\":\"2024-01-03\",\"sales\":9}]");
    assert_column(daemon, D "/points", "value", 1, "[0.1,0.2,1,2,3,5,7,9]");
    assert_column(daemon, D "/points?limit=2", "value", 4, "[0.1,0.2,1,2,3,5,7,9]");
    assert_column(daemon, D "/points?limit=1&item=c:1&item=a%26b&field=sales&from=2024-01-02&to=2024-01-03",
                  "value", 4, "[2,3,7,9]");
    assert_column(daemon, D "/points?item=", "value", 1, "[]");

    g_autofree char *csv = http_text(daemon, 200, "GET", D "/points?format=csv", NULL);
    http_expect(daemon, 200, "POST", "/v1/datasets/copy/points", csv);
    g_autofree char *copy = http_text(daemon, 200, "GET", "/v1/datasets/copy/points?format=csv", NULL);
    assert_string_equal(copy, csv);
    assert_column(daemon, "/v1/datasets?limit=1", "name", 2, "['copy','d']");
}

static void test_a_delete_needs_a_filter_or_a_confirmation(void **state)
{
    Daemon *daemon = *state;
    http_expect(daemon, 200, "POST", D "/points", SALES);
    http_problem(daemon, 400, "DELETE", D "/points", NULL, "all=true");
    http_problem(daemon, 400, "DELETE", D "/documents?all=false", NULL, "all=true");
    http_problem(daemon, 400, "DELETE", D "/points?items=c:1", NULL, "\"items\"");
    http_problem(daemon, 400, "DELETE", D "/points?from=", NULL, "from");
    http_problem(daemon, 400, "DELETE", D "/points?from=2024-02-01&to=2024-01-01", NULL, "later than");
    assert_member(daemon, "DELETE", D "/points?field=sales&from=2024-01-03", NULL, "deleted", "3");
    assert_column(daemon, D "/points", "value", 1, "[0.1,0.2,1,2,7]");
    assert_member(daemon, "DELETE", D "/points?all=true", NULL, "deleted", "5");
    assert_member(daemon, "GET", D, NULL, "first", "null");

    http_expect(daemon, 204, "DELETE", D, NULL);
    for (const char *const *path = WORDS(D, D "/points?from=3", D "/documents?id=1", D "/attributes?item=");
         *path; path++) {
        http_problem(daemon, 404, "GET", *path, NULL, "no dataset \"d\"");
        http_problem(daemon, 404, "DELETE", *path, NULL, "no dataset \"d\"");
    }
}

static void test_the_summary_counts_points_and_gaps_exactly(void **state)
{
    Daemon *daemon = *state;
    g_autoptr(GString) table = g_string_new("time,y\n");
    for (int hour = 0; hour < 300; hour++) {
        if (hour % 100 != 50)
            g_string_append_printf(table, "%d,1\n", 1704067200 + 3600 * hour);
    }
    http_expect(daemon, 200, "POST", D "/points", table->str);
    http_expect(daemon, 200, "POST", D "/points", "time,y\n1704067200,2\n");
    json_auto_t *summary = http_json(daemon, 200, "PUT", D, "{\"timezone\":\"Asia/Kolkata\"}");
    json_object_del(summary, "created");
    assert_json(summary,
                "{'name':'d','counts_steps':false,'timezone':'Asia/Kolkata','retention':null,'series':1,"
                "'documents':0,'embedded_documents':0,'embedding_width':null,'embedder':null,'attributes':0,"
                "'live_series':1,'points_over_cap':0,'points':297,"
                "'first':'2024-01-01T05:30:00+05:30','last':'2024-01-13T16:30:00+05:30','frequency':'1h',"
                "'gaps':3,'item_count':1,'items':[''],'field_count':1,'fields':['y']}");
    assert_member(daemon, "PUT", D, "{\"retention\":\"1d\"}", "points", "25");
    assert_member(daemon, "PUT", D, "{\"retention\":\"90min\"}", "retention", "'90min'");
    assert_member(daemon, "PUT", D, "{\"retention\":null}", "timezone", "'Asia/Kolkata'");
}

static void test_bad_input_changes_nothing(void **state)
{
    Daemon *daemon = *state;
    http_expect(daemon, 200, "POST", D "/points", SALES);
    g_autofree char *summary = http_text(daemon, 200, "GET", D, NULL);
    g_autofree char *points = http_text(daemon, 200, "GET", D "/points", NULL);
    const char *bad_row = "item,time,sales\na&b,2024-01-01,99\nnew,soon,1\n";
    http_problem(daemon, 400, "POST", D "/points", bad_row, "soon");
    http_problem(daemon, 400, "POST", "/v1/datasets/new/points?time=time", bad_row, "soon");
    http_problem(daemon, 400, "POST", D "/points?zone=UTC", SALES, "\"zone\"");
    http_problem(daemon, 400, "PUT", D, "{\"retention\":\"1d\",\"timezone\":\"Mars/Olympus\"}",
                 "Mars/Olympus");
    http_problem(daemon, 400, "PUT", D, "{\"retension\":\"1d\"}", "\"retension\"");
    for (const char *const *value = WORDS("0", "1", "-1", "true", "\"0d\"", "\"6m\"", "9223372036854775807");
         *value; value++) {
        g_autofree char *body = g_strdup_printf("{\"retention\":%s}", *value);
        http_problem(daemon, 400, "PUT", D, body, "retention");
    }
    http_problem(daemon, 400, "GET", D "/points?after=1:99:a", NULL, "Link");
    http_problem(daemon, 400, "GET", D "/documents?after=2024", NULL, "Link");
    http_problem(daemon, 400, "GET", D "/points?limit=1000001", NULL, "limit");

    daemon_restart(daemon);
    g_autofree char *summary_now = http_text(daemon, 200, "GET", D, NULL);
    g_autofree char *points_now = http_text(daemon, 200, "GET", D "/points", NULL);
    assert_string_equal(summary_now, summary);
    assert_string_equal(points_now, points);
    assert_column(daemon, "/v1/datasets", "name", 1, "['d']");
}

static void test_kinds_of_table_do_not_disturb_each_other(void **state)
{
    Daemon *daemon = *state;
    http_expect(daemon, 200, "POST", D "/points?item=k&columns=y", "k,time,y,size\na,2024-01-01 12:00,1,5\n");
    assert_member(daemon, "POST", D "/attributes?missing=2", "k,y,size\na,2,5\n", "attributes", "1");
    http_expect(daemon, 200, "POST", D "/documents?timezone=Asia/Tokyo",
                "k,time,text\na,2024-01-01 12:00,b\n");
    http_expect(daemon, 200, "POST", D "/points", "k,time,y,size\na,2024-01-01 13:00,2,5\n");
    assert_column(daemon, D "/points?item=a", "time", 1, "['2024-01-01T12:00:00Z','2024-01-01T13:00:00Z']");
    assert_column(daemon, D "/attributes?item=a", "name", 1, "['size']");
    assert_column(daemon, D "/documents?item=a", "time", 1, "['2024-01-01T03:00:00Z']");
}

static void test_feeds_that_start_together_are_all_remembered(void **state)
{
    enum { FEEDS = 16 };
    Daemon *daemon = *state;
    char bodies[FEEDS][32];
    Pending *pending[FEEDS];
    for (int i = 0; i < FEEDS; i++) {
        g_snprintf(bodies[i], sizeof bodies[i], "time,y%d\n0,-1\n", i);
        pending[i] =
            http_begin(daemon, (Call){.method = "POST", .path = D "/points?missing=-1", .body = bodies[i]});
    }
    for (int i = 0; i < FEEDS; i++)
        reply_free(http_finish(pending[i]));
    for (int i = 0; i < FEEDS; i++)
        assert_member(daemon, "POST", D "/points", bodies[i], "points", "0");
}

static void test_a_feed_of_single_rows_keeps_both_passes_of_a_repeated_hour(void **state)
{
    Daemon *daemon = *state;
    http_expect(daemon, 200, "PUT", D, "{\"timezone\":\"Europe/Berlin\"}");
    /* Some rows are sent twice, as after a timeout. The hourly feed's second field never changes. */
    for (const char *const *row = WORDS("01:30,,,1", "02:00,1,0,2", "02:00,1,0,2", "02:30,,,3", "02:30,,,3",
                                        "02:00,2,0,", "02:00,,,2", "02:00,2,0,2", "02:30,,,5", "03:00,3,0,6");
         *row; row++) {
        g_autofree char *body = g_strdup_printf("time,hourly,still,y\n2024-10-27 %s\n", *row);
        http_expect(daemon, 200, "POST", D "/points", body);
    }
    http_problem(daemon, 400, "POST", D "/points", "time,y\n2024-10-27 02:30,9\n", "offset");
    assert_column(daemon, D "/points", "value", 1, "[1,2,3, 0,0,0, 1,2,3,2,5,6]");
    assert_column(daemon, D "/points?field=hourly", "time", 1,
                  "['2024-10-27T02:00:00+02:00','2024-10-27T02:00:00+01:00','2024-10-27T03:00:00+01:00']");
}

static void test_posts_of_things_not_told_apart_do_not_overwrite_each_other(void **state)
{
    Daemon *daemon = *state;
    for (const char *const *header = WORDS("room,y", "store,y", "room,field,value"); *header; header++) {
        const char *prefix = **header == 'r' ? "east" : "", *field = strstr(*header, "field") ? "y," : "";
        g_autofree char *one = g_strdup_printf("t,%s\n0,%s1,%s5\n", *header, prefix, field);
        g_autofree char *mended = g_strdup_printf("t,%s\n0,%s1,%s6\n", *header, prefix, field);
        g_autofree char *other = g_strdup_printf("t,%s\n0,%s2,%s7\n", *header, prefix, field);
        http_expect(daemon, 200, "POST", D "/points", one);
        http_expect(daemon, 200, "POST", D "/points", mended);
        http_problem(daemon, 400, "POST", D "/points", other, "item=");
        assert_column(daemon, D "/points?field=y", "value", 1, "[6]");
        http_expect(daemon, 200, "POST", D "/points?duplicates=last", other);
        assert_column(daemon, D "/points?field=y", "value", 1, "[7]");
        http_expect(daemon, 204, "DELETE", D, NULL);
    }
    http_expect(daemon, 200, "POST", D "/points", "t,remark,y\n0,fine,1\n");
    http_expect(daemon, 200, "POST", D "/points", "t,remark,y\n1,windy,2\n");
}

static void test_documents_are_stored_once_and_replaced_by_id(void **state)
{
    Daemon *daemon = *state;
    const char *documents =
        "{\"id\":\"k\",\"time\":\"2024-01-03\",\"text\":\"third\",\"embedding\":[0.1,2]}\n"
        "{\"time\":\"2024-01-01\",\"text\":\"first\",\"item\":\"a\"}\n"
        "{\"time\":\"2024-01-02\",\"text\":\"second\"}\n";
    assert_member(daemon, "POST", D "/documents", documents, "changed", "3");
    assert_member(daemon, "POST", D "/documents", documents, "changed", "0");
    assert_column(daemon, D "/documents?limit=1", "text", 3, "['first','second','third']");
    assert_column(daemon, D "/documents?id=k", "embedding", 1, "[[0.1,2]]");
    http_problem(daemon, 409, "POST", D "/documents", "[{\"time\":\"2024-01-04\",\"embedding\":[1,2,3]}]",
                 "2 numbers");
    http_expect(daemon, 200, "POST", D "/documents", "id,time,text\nk,2023-12-31,moved\n");
    assert_member(daemon, "DELETE", D "/documents?item=a", NULL, "deleted", "1");
    assert_column(daemon, D "/documents", "text", 1, "['moved','second']");
}

static void test_attributes_are_paged_by_item(void **state)
{
    Daemon *daemon = *state;
    assert_member(daemon, "POST", D "/attributes", "item,region,size\nb,south,2.5\na,north,1\n", "attributes",
                  "4");
    assert_column(daemon, D "/attributes?limit=1", "value", 2, "['north',1,'south',2.5]");
    assert_member(daemon, "DELETE", D "/attributes?name=size", NULL, "deleted", "2");
    assert_column(daemon, D "/attributes?item=b", "value", 1, "['south']");
}

static void test_a_dataset_in_use_is_not_deleted(void **state)
{
    Daemon *daemon = *state;
    http_expect(daemon, 200, "POST", D "/points", SALES);
    http_expect(daemon, 202, "PUT", "/v1/models/shop",
                "{\"dataset\":\"d\",\"horizon\":1,\"kind\":\"seasonal_naive\"}");
    http_problem(daemon, 409, "DELETE", D, NULL, "shop");
    http_expect(daemon, 204, "DELETE", "/v1/models/shop", NULL);
    http_expect(daemon, 204, "DELETE", D, NULL);
}

/* `count` steps from `first` on, in two fields. */
/* Thirds are not packed, so a point takes 8 bytes. */
static char *steps(int first, int count)
{
    GString *table = g_string_new("time,x,y\n");
    for (int step = first; step < first + count; step++)
        g_string_append_printf(table, "%d,%.17g,%.17g\n", step, step / 3.0, -step / 3.0);
    return g_string_free(table, false);
}

static json_int_t count_points(const Daemon *daemon)
{
    json_auto_t *rows = http_json(daemon, 200, "GET", D "/points?limit=1000000", NULL);
    return (json_int_t)json_array_size(rows);
}

static void test_a_kill_loses_nothing_acknowledged_and_leaves_no_half_write(void **state)
{
    Daemon *daemon = *state;
    int stored = 0;
    for (int round = 0; round < 6; round++) {
        int count = round % 2 ? 1500 : 20;
        g_autofree char *acknowledged = steps(stored, count), *racing = steps(stored + count, count);
        http_expect(daemon, 200, "POST", D "/points?time_unit=step", acknowledged);
        Pending *pending = http_begin(daemon, (Call){.method = "POST", .path = D "/points", .body = racing});
        g_usleep(400 * round);
        daemon_kill(daemon);
        g_autoptr(Reply) reply = http_finish(pending);
        daemon_start(daemon);
        json_int_t found = count_points(daemon);
        if (reply->status == 200 || found != 2 * (stored + count))
            assert_int_equal(found, 2 * (stored + 2 * count));
        stored = (int)found / 2;
    }
}

static void test_forecasts_go_on_while_the_system_refuses_every_write(void **state)
{
    Daemon *daemon = *state;
    const char *later = "time,y\n2025-01-01T00:00:00Z,1\n";
    post_hours(daemon, 0, 100);
    json_decref(put_trained(daemon, "m", MANUAL_SPEC));
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(prlimit(daemon->pid, RLIMIT_FSIZE, &(struct rlimit){4096, usual.rlim_max}, NULL), 0);
    http_problem(daemon, 507, "POST", "/v1/datasets/later/points", later, "disk is full");
    http_expect(daemon, 404, "GET", "/v1/datasets/later", NULL);
    http_expect(daemon, 200, "GET", "/v1/models/m/forecast", NULL);
    assert_int_equal(prlimit(daemon->pid, RLIMIT_FSIZE, &usual, NULL), 0);
    http_expect(daemon, 200, "POST", "/v1/datasets/later/points", later);
    daemon_kill(daemon);
    daemon_start(daemon);
    assert_int_equal(get_integer(daemon, "/v1/datasets/later", "points"), 1);
}

static void test_a_full_disk_is_a_507_until_a_delete_makes_room(void **state)
{
    Daemon *daemon = *state;
    daemon_set_flags(daemon, WORDS("--max-database", "1M"));
    daemon_start(daemon);
    g_autofree char *first = steps(0, 40000), *second = steps(40000, 40000);
    http_expect(daemon, 200, "POST", D "/points?time_unit=step", first);
    http_problem(daemon, 507, "POST", D "/points", second, "disk is full");
    assert_member(daemon, "GET", D, NULL, "last", "39999");
    assert_member(daemon, "DELETE", D "/points?to=39989", NULL, "deleted", "79980");
    http_expect(daemon, 200, "POST", D "/points", second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DAEMON_TEST(test_points_are_upserted_filtered_and_paged),
        DAEMON_TEST(test_a_delete_needs_a_filter_or_a_confirmation),
        DAEMON_TEST(test_the_summary_counts_points_and_gaps_exactly),
        DAEMON_TEST(test_bad_input_changes_nothing),
        DAEMON_TEST(test_kinds_of_table_do_not_disturb_each_other),
        DAEMON_TEST(test_feeds_that_start_together_are_all_remembered),
        DAEMON_TEST(test_a_feed_of_single_rows_keeps_both_passes_of_a_repeated_hour),
        DAEMON_TEST(test_posts_of_things_not_told_apart_do_not_overwrite_each_other),
        DAEMON_TEST(test_documents_are_stored_once_and_replaced_by_id),
        DAEMON_TEST(test_attributes_are_paged_by_item),
        DAEMON_TEST(test_a_dataset_in_use_is_not_deleted),
        DAEMON_TEST(test_a_kill_loses_nothing_acknowledged_and_leaves_no_half_write),
        DAEMON_TEST(test_forecasts_go_on_while_the_system_refuses_every_write),
        UNSTARTED_DAEMON_TEST(test_a_full_disk_is_a_507_until_a_delete_makes_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
