/* What one request may make the daemon do. bench/limits.py tries the limits that are too costly for a test.
 */
#include <sys/socket.h>
#include <unistd.h>

#include "api/server/gzip.h"
#include "core/base/text_hash.h"
#include "tests/support/http.h"

#define D "/v1/datasets/d"
#define M "/v1/models/m"
#define HELD "forecastd_request_memory_bytes"
#define NEVER_FITS "request-memory gives"

/* `row` may hold a %zu for its number. */
static char *repeated(const char *head, const char *row, size_t count)
{
    GString *text = g_string_new(head);
    for (size_t k = 0; k < count; k++)
        g_string_append_printf(text, row, k);
    return g_string_free(text, false);
}

static void start_with(Daemon *daemon, const char *request_memory)
{
    daemon_set_flags(daemon, WORDS("--request-memory", request_memory));
    daemon_start(daemon);
}

static void train_on_items(const Daemon *daemon, size_t items)
{
    g_autofree char *table = repeated("item,step,y\n", "i%1$zu,1,1\ni%1$zu,2,3\ni%1$zu,3,2\n", items);
    http_expect(daemon, 200, "POST", D "/points", table);
    http_expect(daemon, 200, "PUT", M "?wait=true",
                "{\"dataset\":\"d\",\"kind\":\"seasonal_naive\",\"horizon\":400,\"retrain\":false}");
}

static void a_body_that_swells_past_the_budget_stores_nothing(void **state)
{
    static const char *const posts[][3] = {
        {D "/points", "step,a,b,c,d\n", "%zu,1,1,1,1\n"},
        {D "/points", "item,step,y\n", "i%zu,1,1\n"},
        {D "/documents", "step,text\n", "%zu,a\n"},
        {D "/attributes", "item,a\n", "i%zu,1\n"},
        {"/write?db=d", "", "m,host=%zu a=1\n"},
        {"/write?db=d", "m a=1\nm a=1", ",a=1,a=1,a=1,a=1,a=1"},
        {"/v1/forecast?horizon=1", "step,a,b,c,d\n", "%zu,1,1,1,1\n"},
    };
    start_with(*state, "1M");
    for (size_t p = 0; p < G_N_ELEMENTS(posts); p++) {
        g_autofree char *text = repeated(posts[p][1], posts[p][2], 40000);
        g_autoptr(GBytes) plain = g_bytes_new_static(text, strlen(text));
        g_autoptr(GBytes) packed = gzip_pack(plain);
        g_autoptr(Reply) reply = http_call(*state, (Call){"POST", posts[p][0], g_bytes_get_data(packed, NULL),
                                                          .size = g_bytes_get_size(packed)});
        assert_problem(reply, 413, NEVER_FITS);
    }
    g_autofree char *spec = repeated("{\"where\":[", "{},", 30000);
    http_problem(*state, 413, "PUT", M, spec, NEVER_FITS);
    http_expect(*state, 404, "GET", D, NULL);
    await_true(http_metric(*state, HELD) == 0);
}

static void a_reply_that_could_never_fit_is_refused(void **state)
{
    start_with(*state, "1M");
    train_on_items(*state, 200);
    http_problem(*state, 413, "GET", M "/forecast", NULL, NEVER_FITS);
    http_problem(*state, 413, "POST", M "/forecast", "item,step,y\ni1,4,1\n", NEVER_FITS);
    http_problem(*state, 413, "GET", M "/forecast?item=i1&samples=1000", NULL, NEVER_FITS);
    http_problem(*state, 413, "POST", "/v1/forecast?horizon=400&kind=seasonal_naive&samples=1000",
                 "t,y\n1,1\n2,3\n3,2\n", NEVER_FITS);
    http_expect(*state, 200, "GET", M "/forecast?limit=10", NULL);

    g_autofree char *name = g_strnfill(1000, 'x'), *header = g_strconcat("step,", name, "\n", NULL);
    g_autofree char *table = repeated(header, "%zu,1\n", 3000);
    http_expect(*state, 200, "POST", "/v1/datasets/e/points", table);
    http_problem(*state, 413, "GET", "/v1/datasets/e/points", NULL, NEVER_FITS);
    http_expect(*state, 200, "GET", "/v1/datasets/e/points?limit=500", NULL);
    await_true(http_metric(*state, HELD) == 0);
}

/* The reply of 16 MB is more than the sockets' buffers hold, so it stays in the daemon while nobody reads. */
static void a_large_request_waits_for_the_memory_of_an_unread_reply(void **state)
{
    start_with(*state, "24M");
    g_autofree char *name = g_strnfill(1000, 'x'), *header = g_strconcat("step,", name, "\n", NULL);
    g_autofree char *table = repeated(header, "%zu,1\n", 16000);
    http_expect(*state, 200, "POST", D "/points", table);
    int reader = http_connect(*state);
    http_write(reader, "GET " D "/points?limit=16000 HTTP/1.1\r\nHost: localhost\r\n\r\n");
    assert_int_equal(recv(reader, (char[1]){0}, 1, 0), 1);
    assert_true(http_metric(*state, HELD) > 14e6);

    g_autofree char *lines = repeated("", "m a=1,b=1,c=1,d=1\n", 60000);
    Pending *pending = http_begin(*state, (Call){"POST", "/write?db=e", .body = lines});
    http_expect(*state, 200, "GET", D "/points?limit=100", NULL);
    g_autoptr(Reply) reply = http_finish(pending);
    assert_problem(reply, 503, "other requests are using");
    assert_contains(reply->headers->str, "Retry-After");
    http_expect(*state, 404, "GET", "/v1/datasets/e", NULL);
    close(reader);
    await_true(http_metric(*state, HELD) == 0);
    http_expect(*state, 200, "GET", D "/points?limit=16000", NULL);
}

static void draws_nesting_texts_and_embeddings_are_bounded(void **state)
{
    train_on_items(*state, 600);
    http_problem(*state, 422, "GET", M "/forecast?sum=items&samples=10000", NULL, "too many draws");
    g_autofree char *nested = repeated("{\"points\":", "[", 1000);
    http_problem(*state, 400, "POST", M "/forecast", nested, "nested more than 32 deep");
    g_autofree char *text = g_strnfill((16 << 20) + 1, 'a'),
                    *table = g_strconcat("step,text\n1,", text, NULL);
    http_problem(*state, 400, "POST", D "/documents", table, "at most 16777216 bytes");
    g_autofree char *numbers = repeated("[{\"step\":1,\"embedding\":[", "1,", 70000);
    g_autofree char *wide = g_strconcat(numbers, "1]}]", NULL);
    http_problem(*state, 400, "POST", D "/documents", wide, "at most 65536 numbers");
}

static void two_points_a_century_apart_are_forecast_on_a_grid_of_seconds(void **state)
{
    static const char two[] = "time,y\n1924-01-01 00:00:00,1\n2024-01-01 00:00:00,2\n";
    daemon_set_flags(*state, WORDS("--request-memory", "8M", "--job-memory", "200M"));
    daemon_start(*state);
    g_autofree char *reply = http_text(*state, 200, "POST", "/v1/forecast?horizon=2&frequency=1s", two);
    assert_contains(reply, "2024-01-01T00:00:02Z");
}

static size_t count_hashes(GHashFunc hash, const char *const blocks[2], unsigned count)
{
    g_autoptr(GHashTable) hashes = g_hash_table_new(NULL, NULL);
    for (unsigned choices = 0; choices < 1U << count; choices++) {
        g_autoptr(GString) name = g_string_new(NULL);
        for (unsigned b = 0; b < count; b++)
            g_string_append(name, blocks[choices >> b & 1]);
        g_hash_table_add(hashes, GUINT_TO_POINTER(hash(name->str)));
    }
    return g_hash_table_size(hashes);
}

/* Of 1,024 random hashes, two are equal about once in 8,000 runs, so a few may be. */
static void names_that_are_made_to_collide_do_not(void **state G_GNUC_UNUSED)
{
    static const char *const blocks[][2] = {
        {"Ab", "BA"},
        {"a", "b"},
        /* These cancel in any hash that multiplies words modulo 2^64 and shifts by 32, whatever its seed. */
        {"aaaaaaaaaaaaaaaa", "aaaaaaa\341aaa\341aaa\341"},
    };
    assert_int_equal(count_hashes(g_str_hash, blocks[0], 10), 1);
    for (size_t b = 0; b < G_N_ELEMENTS(blocks); b++)
        for (unsigned count = 1; count <= 10; count++)
            assert_true(count_hashes(string_hash, blocks[b], count) >= 0.99 * (1U << count));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSTARTED_DAEMON_TEST(a_body_that_swells_past_the_budget_stores_nothing),
        UNSTARTED_DAEMON_TEST(a_reply_that_could_never_fit_is_refused),
        UNSTARTED_DAEMON_TEST(a_large_request_waits_for_the_memory_of_an_unread_reply),
        DAEMON_TEST(draws_nesting_texts_and_embeddings_are_bounded),
        UNSTARTED_DAEMON_TEST(two_points_a_century_apart_are_forecast_on_a_grid_of_seconds),
        cmocka_unit_test(names_that_are_made_to_collide_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
