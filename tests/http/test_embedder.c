#include "tests/support/embedding_server.h"
#include "tests/support/http.h"

#define DATASET "/v1/datasets/d"
#define DOCUMENTS DATASET "/documents"
#define MODEL "/v1/models/m"
#define FORECAST MODEL "/forecast"
#define SPEC "{\"dataset\":\"d\",\"kind\":\"linear\",\"horizon\":1}"
#define STEPS 300
#define SURGE "{\"time\":300,\"text\":\"Orders surge again\"}"

static MockEmbedder *mock;

static int set_up(void **state)
{
    mock = mock_embedder_start();
    return daemon_prepare(state);
}

static int tear_down(void **state)
{
    mock_embedder_stop(mock);
    return daemon_teardown(state);
}

/* A model of NULL is the built-in embedder. */
static void start_with(Daemon *daemon, const char *model)
{
    if (daemon->pid)
        daemon_stop(daemon);
    daemon_set_flags(daemon, model ? WORDS("--embedder.url", mock->url, "--embedder.model", model) : NULL);
    daemon_start(daemon);
}

/* Each headline tells whether the next value is 11 or 9. */
static void post_news(const Daemon *daemon)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GString) points = g_string_new("time,y\n"), documents = g_string_new("time,text\n");
    for (int t = 1; t <= STEPS; t++) {
        bool rises = g_rand_boolean(random);
        g_string_append_printf(points, "%d,%.2f\n", t, (rises ? 10.9 : 8.9) + 0.2 * g_rand_double(random));
        g_string_append_printf(documents, "%d,Orders %s again\n", t - 1, rises ? "surge" : "slump");
    }
    http_expect(daemon, 200, "POST", DATASET "/points?time_unit=step", points->str);
    http_expect(daemon, 200, "POST", DOCUMENTS, documents->str);
}

static double mean_of(const Daemon *daemon, const char *what_if)
{
    json_auto_t *rows = http_json(daemon, 200, what_if ? "POST" : "GET", FORECAST "?format=rows", what_if);
    return json_number_value(json_object_get(json_array_get(rows, 0), "mean"));
}

static bool says(const Daemon *daemon, const char *path, const char *words)
{
    g_autoptr(Reply) reply = http_send(daemon, "GET", path, NULL);
    return strstr(reply->body->str, words);
}

static void assert_headline_acts(const Daemon *daemon)
{
    assert_near(mean_of(daemon, "{\"documents\":{\"time\":300,\"text\":\"Orders slump again\"}}"), 9, 0.5);
    double supposed = mean_of(daemon, "{\"documents\":" SURGE "}");
    assert_near(supposed, 11, 0.5);
    assert_true(mean_of(daemon, NULL) < supposed - 0.5);
    http_expect(daemon, 200, "POST", DOCUMENTS, SURGE);
    assert_near(mean_of(daemon, NULL), supposed, 0);
}

static void test_plain_text_needs_no_server(void **state)
{
    start_with(*state, NULL);
    post_news(*state);
    http_contains(*state, "GET", DATASET, NULL,
                  "\"embedding_width\":256,\"embedder\":{\"name\":\"builtin:hashed-1\"");
    http_expect(*state, 200, "PUT", MODEL "?wait=true", SPEC);
    assert_headline_acts(*state);
    http_problem(*state, 400, "POST", FORECAST, "{\"documents\":{\"time\":300,\"embedding\":[1,2]}}",
                 "give text and no embedding");
}

static void test_a_server_embeds_and_documents_wait_while_it_is_down(void **state)
{
    Daemon *daemon = *state;
    daemon_set_variable(daemon, "FORECASTD_EMBEDDER_KEY", MOCK_KEY);
    daemon_set_variable(daemon, "http_proxy", mock->url); /* which answers 404 as a proxy */
    start_with(daemon, "a");
    post_news(daemon);
    http_expect(daemon, 200, "PUT", MODEL "?wait=true", SPEC);
    assert_true(mock->texts == STEPS && mock->largest_batch == 32 && mock->calls_with_key == mock->calls);
    assert_headline_acts(daemon);
    http_expect(daemon, 200, "DELETE", DOCUMENTS "?from=300", NULL);

    mock->status = 500;
    http_problem(daemon, 503, "POST", FORECAST, "{\"documents\":" SURGE "}",
                 "answered 500: no luck for [key]");
    g_autofree char *posted = http_text(daemon, 200, "POST", DOCUMENTS, SURGE), *log = daemon_log(daemon);
    assert_contains(posted, "wait for their embeddings: 1; the embedding server answered 500");
    assert_null(strstr(log, MOCK_KEY));
    daemon_kill(daemon);
    daemon_start(daemon);
    await_true(says(daemon, DATASET, "\"waiting\":1,\"refused\":0,\"ignored\":0,\"error\":\"the embedding"));
    assert_near(http_metric(daemon, "forecastd_documents_waiting"), 1, 0);
    assert_near(http_metric(daemon, "forecastd_embedder_failing"), 1, 0);
    http_contains(daemon, "GET", FORECAST, NULL, "lacks documents that wait");

    mock->status = 0;
    await_true(!says(daemon, FORECAST, "lacks"));
    assert_near(mean_of(daemon, NULL), 11, 0.5);
}

static void test_a_bad_text_blocks_no_other(void **state)
{
    start_with(*state, "a");
    g_autoptr(GString) table = g_string_new("id,time,text\np,2024-01-01,poison\nl,2024-01-01,");
    for (int i = 0; i < 5000; i++)
        g_string_append(table, "語");
    for (int i = 0; i < 40; i++)
        g_string_append_printf(table, "\n%d,2024-01-02,fine", i);
    http_expect(*state, 200, "POST", DOCUMENTS, table->str);
    await_true(says(*state, DATASET, "\"waiting\":0,\"refused\":1"));
    http_contains(*state, "GET", DATASET, NULL, "\"embedded_documents\":41");
    http_expect(*state, 200, "POST", DOCUMENTS, "id,time,text\np,2024-01-01,cured\n");
    await_true(says(*state, DATASET, "\"waiting\":0,\"refused\":0"));
    http_contains(*state, "GET", DATASET, NULL, "\"embedded_documents\":42");
}

static void test_a_text_that_crashes_the_server_blocks_no_other(void **state)
{
    start_with(*state, "a");
    http_expect(*state, 200, "POST", DOCUMENTS, "time,text\n2024-01-01,fine\n2024-01-02,crash\n");
    await_true(says(*state, DATASET, "\"waiting\":0,\"refused\":1"));
    http_contains(*state, "GET", DATASET, NULL, "\"embedded_documents\":1");
}

static void test_a_model_swapped_under_its_name_is_noticed(void **state)
{
    Daemon *daemon = *state;
    start_with(daemon, "a");
    post_news(daemon);
    http_expect(daemon, 200, "PUT", MODEL "?wait=true", SPEC);
    mock->swapped = true;
    http_expect(daemon, 200, "POST", DOCUMENTS, SURGE);
    await_true(says(daemon, FORECAST, "\"version\":2"));
    http_contains(daemon, "GET", DATASET, NULL,
                  "\"embedded_documents\":301,\"embedding_width\":4,\"embedder\":{\"name\":\"server:a #2\"");
    assert_near(mean_of(daemon, NULL), 11, 0.5);
    http_contains(daemon, "GET", FORECAST "?version=1", NULL, "trained with another embedder");

    mock->swapped = false;
    start_with(daemon, "a");
    g_autofree char *supposed =
        http_text(daemon, 200, "POST", FORECAST "?version=2", "{\"documents\":" SURGE "}");
    assert_contains(supposed, "trained with another embedder");
    await_true(says(daemon, DATASET, "\"name\":\"server:a\",\"waiting\":0"));
    await_true(says(daemon, FORECAST, "\"version\":3"));
    assert_near(mean_of(daemon, NULL), 11, 0.5);
}

static void test_a_server_that_hangs_holds_up_no_other_forecast(void **state)
{
    enum { CALLS = 40, LANE_AT_MOST = 8 };
    Daemon *daemon = *state;
    start_with(daemon, "a");
    post_news(daemon);
    http_expect(daemon, 200, "PUT", MODEL "?wait=true", SPEC);
    mock->hangs = true;
    Pending *pending[CALLS];
    for (size_t i = 0; i < CALLS; i++)
        pending[i] = http_begin(
            daemon, (Call){.method = "POST", .path = FORECAST, .body = "{\"documents\":" SURGE "}"});
    await_true(http_metric(daemon, "forecastd_http_requests_queued{lane=\"embed\"}") >= CALLS - LANE_AT_MOST);
    http_expect(daemon, 200, "GET", FORECAST, NULL);
    mock->hangs = false;
    for (size_t i = 0; i < CALLS; i++) {
        g_autoptr(Reply) reply = http_finish(pending[i]);
        assert_int_equal(reply->status, 200);
    }
}

static void test_posts_that_wait_leave_threads_for_other_writes(void **state)
{
    enum { POSTS = 20 };
    start_with(*state, "a");
    mock->hangs = true;
    Pending *pending[POSTS];
    char bodies[POSTS][64];
    for (size_t i = 0; i < POSTS; i++) {
        g_snprintf(bodies[i], sizeof bodies[i], "time,text\n2024-01-01,note %zu\n", i);
        pending[i] = http_begin(*state, (Call){.method = "POST", .path = DOCUMENTS, .body = bodies[i]});
    }
    await_true(http_metric(*state, "forecastd_documents") == POSTS &&
               http_metric(*state, "forecastd_http_requests_running{lane=\"write\"}") <= 8);
    mock->hangs = false;
    size_t embedded = 0; /* of the posts that still waited then */
    for (size_t i = 0; i < POSTS; i++) {
        g_autoptr(Reply) reply = http_finish(pending[i]);
        assert_int_equal(reply->status, 200);
        embedded += !strstr(reply->body->str, "wait for their embeddings");
    }
    assert_true(embedded >= 8);
}

static void test_widths_are_never_mixed(void **state)
{
    start_with(*state, "a");
    mock->ragged = true;
    post_news(*state);
    await_true(says(*state, DATASET, "gave 5 numbers where 4 were due"));
    mock->ragged = false;
    await_true(says(*state, DATASET, "\"embedded_documents\":300,\"embedding_width\":4"));
    mock->width = 6;
    http_expect(*state, 200, "POST", DOCUMENTS, SURGE);
    await_true(says(*state, DATASET, "\"embedded_documents\":301,\"embedding_width\":6"));
}

static void test_a_version_keeps_to_its_embedder(void **state)
{
    Daemon *daemon = *state;
    start_with(daemon, "a");
    post_news(daemon);
    http_expect(daemon, 200, "PUT", MODEL "?wait=true", SPEC);
    http_expect(daemon, 200, "POST", DOCUMENTS, SURGE);

    start_with(daemon, "b");
    await_true(says(daemon, FORECAST, "\"version\":2"));
    assert_near(mean_of(daemon, NULL), 11, 0.5);
    http_contains(daemon, "GET", "/v1/jobs", NULL, "\"trigger\":\"embeddings\"");
    http_contains(daemon, "GET", FORECAST "?version=1", NULL, "trained with another embedder");
    g_autofree char *with = http_text(daemon, 200, "GET", FORECAST "?version=1&format=csv", NULL);
    http_expect(daemon, 200, "DELETE", DOCUMENTS "?from=300", NULL);
    http_contains(daemon, "GET", FORECAST "?version=1&format=csv", NULL, with);

    size_t texts = mock->texts;
    start_with(daemon, NULL);
    await_true(says(daemon, FORECAST, "\"version\":3"));
    start_with(daemon, "b");
    http_contains(daemon, "GET", DATASET, NULL, "\"name\":\"server:b\",\"waiting\":0");
    assert_int_equal(mock->texts, texts);
}

static void test_a_training_waits_for_a_time_and_is_then_made_good(void **state)
{
    Daemon *daemon = *state;
    daemon_set_variable(daemon, "FORECASTD_EMBEDDER_TIMEOUT", "1");
    start_with(daemon, "a");
    mock->status = 503;
    int64_t start = g_get_monotonic_time();
    post_news(daemon);
    http_expect(daemon, 200, "PUT", MODEL "?wait=true", SPEC);
    assert_true(g_get_monotonic_time() - start >= G_TIME_SPAN_SECOND);
    http_contains(daemon, "GET", MODEL "/versions", NULL, "\"documents_waiting\":300");
    mock->status = 0;
    start_with(daemon, "a");
    await_true(says(daemon, FORECAST, "\"version\":2"));
    assert_headline_acts(daemon);
}

static void test_own_embeddings_stay_and_stand_alone(void **state)
{
    start_with(*state, "a");
    http_expect(*state, 200, "POST", DOCUMENTS, "time,text\n2024-01-01,first\n");
    g_autofree char *posted =
        http_text(*state, 200, "POST", DOCUMENTS,
                  "{\"id\":\"k\",\"time\":\"2024-01-02\",\"text\":\"x\",\"embedding\":[3,4]}");
    assert_contains(posted, "have only text: 1");
    start_with(*state, "b");
    http_contains(*state, "GET", DATASET, NULL, "\"name\":\"own\",\"waiting\":0,\"refused\":0,\"ignored\":1");
    http_contains(*state, "GET", DOCUMENTS, NULL, "[3,4]");
    http_expect(*state, 200, "DELETE", DOCUMENTS "?id=k", NULL);
    await_true(says(*state, DATASET, "\"name\":\"server:b\",\"waiting\":0"));
}

static void test_retry_after_is_kept_and_a_stop_waits_for_no_server(void **state)
{
    start_with(*state, "a");
    mock->status = 429;
    mock->asks_to_wait = true;
    http_expect(*state, 200, "POST", DOCUMENTS, "time,text\n2024-01-01,first\n");
    g_usleep(250 * G_TIME_SPAN_MILLISECOND);
    assert_int_equal(mock->calls, 1);
    mock->hangs = true;
    daemon_set_variable(*state, "FORECASTD_EMBEDDER_TIMEOUT", "3600");
    start_with(*state, "a");
    await_true(mock->calls == 2);
    daemon_stop(*state);
}

static void test_wrong_settings_stop_the_start(void **state)
{
    const char *const *wrong[] = {WORDS("--embedder.url", "file:///nothing"), WORDS("--embedder.model", "a"),
                                  WORDS("--embedder.url", mock->url, "--embedder.key", "k")};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        daemon_set_flags(*state, wrong[i]);
        assert_int_equal(daemon_start_in_vain(*state), 2);
    }
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(test_plain_text_needs_no_server),
                                       TEST(test_a_server_embeds_and_documents_wait_while_it_is_down),
                                       TEST(test_a_bad_text_blocks_no_other),
                                       TEST(test_a_text_that_crashes_the_server_blocks_no_other),
                                       TEST(test_a_model_swapped_under_its_name_is_noticed),
                                       TEST(test_a_server_that_hangs_holds_up_no_other_forecast),
                                       TEST(test_posts_that_wait_leave_threads_for_other_writes),
                                       TEST(test_widths_are_never_mixed),
                                       TEST(test_a_version_keeps_to_its_embedder),
                                       TEST(test_a_training_waits_for_a_time_and_is_then_made_good),
                                       TEST(test_own_embeddings_stay_and_stand_alone),
                                       TEST(test_retry_after_is_kept_and_a_stop_waits_for_no_server),
                                       TEST(test_wrong_settings_stop_the_start)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
