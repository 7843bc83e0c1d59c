#include "api/feeds/line_protocol.h"
#include "api/feeds/remote_write.h"
#include "tests/support/daemon.h"
#include "tests/support/write_request.h"

#define NOW_SECONDS INT64_C(1700000000)
#define NOW (NOW_SECONDS * G_USEC_PER_SEC)
#define NOW_MS (NOW_SECONDS * 1000)

/* Each point as "ITEM FIELD SECONDS_AGO VALUE;", with a * after a counter's name; then what else was read. */
static char *describe(FeedBatch *batch)
{
    FeedReading read;
    assert_succeeds(feed_batch_finish(batch, &read, &error));
    GString *text = g_string_new(NULL);
    for (size_t s = 0; s < read.feed.series_count; s++) {
        const Series *series = &read.feed.series[s];
        for (size_t k = 0; k < series->count; k++)
            g_string_append_printf(text, "%s %s%s %g %.17g;", series->item, series->field,
                                   fed_kind_is_counter(fed_kind(read.feed.kinds, series->field)) ? "*" : "",
                                   (double)(NOW - series->times[k]) / 1e6, series->values[k]);
    }
    for (size_t e = 0; e < read.feed.end_count; e++)
        g_string_append_printf(text, "ended %s;", read.feed.ends[e].field);
    if (read.skipped)
        g_string_append_printf(text, "skipped %zu;", read.skipped);
    if (read.invalid)
        g_string_append_printf(text, "invalid %zu: %s", read.invalid, read.first_fault);
    return g_string_free(text, false);
}

/* Both read a copy of just that size, so that a sanitizer sees any byte read past it. */
static char *read_lines(const char *text, size_t size, const char *precision)
{
    int64_t unit;
    assert_succeeds(line_protocol_unit(precision, &unit, &error));
    g_autofree char *copy = g_memdup2(text, MAX(size, 1));
    g_autoptr(FeedBatch) batch = feed_batch_new(NOW);
    line_protocol_read(copy, size, unit, NOW, batch);
    return describe(batch);
}

static char *read_body(const char *body, size_t size, size_t most, GError **error)
{
    g_autofree char *copy = g_memdup2(body, MAX(size, 1));
    g_autoptr(FeedBatch) batch = feed_batch_new(NOW);
    return remote_write_read(copy, size, most, batch, error) ? describe(batch) : NULL;
}

static char *read_request(const GString *request, size_t size)
{
    g_autoptr(GString) body = write_request_compress(request->str, size);
    return read_body(body->str, body->len, SIZE_MAX, NULL);
}

static void test_lines_are_read(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][3] = {
        {"m,b=2,a=1 x=1.5,n=-3i,u=4u 1699999990", "s",
         "a=1,b=2 m_x 10 1.5;a=1,b=2 m_n 10 -3;a=1,b=2 m_u 10 4;"},
        {"m a=t,b=FALSE,c=1e3", NULL, " m_a 0 1; m_b 0 0; m_c 0 1000;"},
        {"# note\n\n  m value=1  1699999999500 \r\nn value=2\r\n", "ms", " m 0.5 1; n 0 2;"},
        {"m value=1 1699999999000000", "u", " m 1 1;"},
        {"m value=1 1699999999000000999", "ns", " m 1 1;"},
        {"m value=1 472222", "h", " m 800 1;"},
        {"m s=\"a, b=\\\"\n\\\\\",x=1,y=NaN,z=1e999", NULL, " m_x 0 1;skipped 3;"},
        {"a\\ b\\,c,k\\==v\\ \\,,p=C:\\d,e= f\\ =1", NULL, "k\\==v \\,,p=C:\\\\d a b,c_f  0 1;"},
        {"m value=1 1699999999\nm value=2 1699999998\nm value=3 1699999999", "s", " m 2 2; m 1 3;"},
        {"net bytes_recv=1i,speed=2i\nmem total=3i,swap_total=4i", NULL,
         " net_bytes_recv* 0 1; net_speed 0 2; mem_total 0 3; mem_swap_total 0 4;"},
        {"jobs counter=1\nprometheus hits_total=2\nqueue total=3", NULL,
         " jobs* 0 1; hits_total* 0 2; queue_total 0 3;"},
        {"m value=1,counter=2,gauge=3", NULL, " m 0 1; m_counter 0 2; m_gauge 0 3;"},
        {"prometheus wait_count=1,wait_sum=2\nnvidia_smi memory_total=3i\ndocker_container_net rx_bytes=4i",
         NULL,
         " wait_count* 0 1; wait_sum* 0 2; nvidia_smi_memory_total 0 3; docker_container_net_rx_bytes* 0 4;"},
        {"\xef\xbb\xbfm value=1", NULL, " m 0 1;"},
        {"m,t=1 a=1\nn,t=1 a=2\nm,t=12 a=3\nm,t=1,u=2 a=4\nm,t=1 b=5\nm,t=1\\ 2 a=6\nm a=7", NULL,
         "t=1 m_a 0 1;t=1 n_a 0 2;t=12 m_a 0 3;t=1,u=2 m_a 0 4;t=1 m_b 0 5;t=1 2 m_a 0 6; m_a 0 7;"},
        {"m,t=1 a=1\nm,t=2,t=3 a=2\nm,t=2,t=3 b=3\nm,t=1 b=4\nm,t=4 a=\nm,t=4 b=5", NULL,
         "t=1 m_a 0 1;t=1 m_b 0 4;t=4 m_b 0 5;invalid 3: line 2: two of its labels have the same name"},
        {"a b_c=1\na_b c=2\na_b,t=1 c=3", NULL,
         " a_b_c 0 1;t=1 a_b_c 0 3;invalid 1: line 2: another measurement or key with these tags gives a "
         "field of the same name; rename one"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *read = read_lines(cases[i][0], strlen(cases[i][0]), cases[i][1]);
        assert_string_equal(read, cases[i][2]);
    }
}

static void test_a_wrong_line_spares_the_others(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"m", "a field is missing"},
        {",a=1 x=1", "no measurement"},
        {"m,a x=1", "a tag is not"},
        {"m,a=1,a=2 x=1", "same name"},
        {"m,a=\xff x=1", "not UTF-8"},
        {"m\xff x=1", "not UTF-8"},
        {"m x=1,y=", "not a number"},
        {"m x=1.5i", "not a number"},
        {"a gauge=5", "a field of the same name"},
        {"m x=i", "not a number"},
        {"m x=\"open", "no closing quote"},
        {"m x=1 12 13", "one whole number"},
        {"m x=1 1700000000", "before 1971"},
        {"m x=1 1700003601000000000", "an hour ahead"},
        {"m x=1 99999999999999999999999", "an hour ahead"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("a value=1\n%s\nb value=2", cases[i][0]);
        g_autofree char *read = read_lines(text, strlen(text), NULL);
        assert_true(g_str_has_prefix(read, " a 0 1; b 0 2;invalid 1: line 2: "));
        assert_contains(read, cases[i][1]);
    }
}

static GString *sample_request(void)
{
    GString *request = g_string_new(NULL);
    write_request_sample(request, WORDS("job", "j", "__name__", "up", "a", "1", "empty", ""), NOW_MS - 500,
                         0);
    write_request_sample(request, WORDS("__name__", "x_total"), NOW_MS, 2);
    write_request_sample(request, WORDS("__name__", "x_count"), NOW_MS, 3);
    write_request_sample(request, WORDS("__name__", "bytes"), NOW_MS, 4);
    write_request_sample(request, WORDS("__name__", "gone"), NOW_MS, stale_marker());
    write_request_sample(request, WORDS("__name__", "odd"), NOW_MS, NAN);
    write_request_sample(request, WORDS("__name__", "odd"), NOW_MS, -INFINITY);
    write_request_sample(request, WORDS("__name__", "late"), INT64_MAX, 1);
    write_request_sample(request, WORDS("job", "nameless"), NOW_MS, 1);
    write_request_metadata(request, "x_count", METRIC_GAUGE);
    write_request_metadata(request, "bytes", METRIC_COUNTER);
    return request;
}

static void test_a_write_request_is_read(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) request = sample_request();
    g_autofree char *read = read_request(request, request->len);
    assert_contains(read, "a=1,job=j up 0.5 0; x_total* 0 2; x_count 0 3; bytes* 0 4;ended gone;skipped 2;"
                          "invalid 2: a sample of \"late\": its time is over an hour ahead");
    g_autoptr(GString) body = write_request_compress(request->str, request->len);
    assert_fails(read_body(body->str, body->len, request->len - 1, &error), ERROR_TOO_LARGE, "max-body");
}

static void test_a_request_that_is_cut_or_damaged(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) request = sample_request();
    g_autoptr(GString) body = write_request_compress(request->str, request->len);
    for (size_t size = 0; size < body->len; size++)
        assert_fails(read_body(body->str, size, SIZE_MAX, &error), ERROR_INVALID, "snappy");
    size_t whole = 0;
    for (size_t size = 0; size < request->len; size++) {
        g_autofree char *read = read_request(request, size);
        whole += read != NULL;
    }
    assert_int_equal(whole, 11); /* one cut before each of its messages */
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t round = 0; round < 3000; round++) {
        g_autoptr(GString) damaged = g_string_new_len(request->str, (gssize)request->len);
        damaged->str[g_rand_int(random) % damaged->len] = (char)g_rand_int(random);
        g_autofree char *read = read_request(damaged, damaged->len);
        assert_true(!read || g_utf8_validate(read, -1, NULL));
    }
}

static void test_a_cut_line_spares_those_before(void **state G_GNUC_UNUSED)
{
    const char *text = "a value=1\nm\\ n,t=\\,\\ x\\==1i,s=\"q\\\"\",b=true 1699999999000000000\r\n";
    for (size_t size = strlen("a value=1"); size <= strlen(text); size++) {
        g_autofree char *read = read_lines(text, size, NULL);
        assert_true(g_str_has_prefix(read, " a 0 1;"));
    }
}

/* It ends in a letter, since line protocol cannot end a word in a backslash. */
static char *random_word(GRand *random, char first)
{
    static const char *const pieces[] = {"a", "Z", " ", ",", "=", "\\x", "\"", "é", "#"};
    GString *word = g_string_append_c(g_string_new(NULL), first);
    for (int left = g_rand_int_range(random, 0, 6); left > 0; left--)
        g_string_append(word, pieces[g_rand_int(random) % G_N_ELEMENTS(pieces)]);
    return g_string_free(g_string_append_c(word, 'z'), false);
}

static void append_escaped(GString *line, const char *before, const char *word, const char *special)
{
    g_string_append(line, before);
    for (; *word; word++)
        g_string_append_printf(line, "%s%c", strchr(special, *word) ? "\\" : "", *word);
}

static void test_both_protocols_give_any_labels_back(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (size_t round = 0; round < 500; round++) {
        g_autofree char *name = random_word(random, 'm'), *a = random_word(random, 'a'),
                        *b = random_word(random, 'b'), *x = random_word(random, 'x');
        double value = g_rand_double_range(random, -1, 1) * pow(10, g_rand_int_range(random, -30, 30));
        int ago = g_rand_int_range(random, 0, 99999);
        g_autoptr(GString) line = g_string_new(NULL), request = g_string_new(NULL), item = g_string_new(NULL);
        const char *words[] = {name, b, x, a, name}, *joints[] = {"", ",", "=", ",", "="};
        for (size_t w = 0; w < G_N_ELEMENTS(words); w++)
            append_escaped(line, joints[w], words[w], " ,=");
        g_string_append_printf(line, " value=%.17g %" G_GINT64_FORMAT, value, NOW_SECONDS - ago);
        write_request_sample(request, WORDS(b, x, "__name__", name, a, name), (NOW_SECONDS - ago) * 1000,
                             value);

        const char *sorted[] = {a, name, b, x};
        for (size_t w = 0; w < G_N_ELEMENTS(sorted); w++)
            append_escaped(item, w ? joints[w + 1] : "", sorted[w], "\\,=");
        g_autofree char *expected = g_strdup_printf("%s %s %d %.17g;", item->str, name, ago, value);
        g_autofree char *of_line = read_lines(line->str, line->len, "s");
        g_autofree char *of_request = read_request(request, request->len);
        assert_string_equal(of_line, expected);
        assert_string_equal(of_request, expected);

        const char *rest = item->str;
        g_autoptr(GString) label = g_string_new(NULL), text = g_string_new(NULL);
        for (size_t w = 0; w < G_N_ELEMENTS(sorted); w += 2) {
            assert_true(item_labels_next(&rest, label, text));
            assert_string_equal(label->str, sorted[w]);
            assert_string_equal(text->str, sorted[w + 1]);
        }
        assert_false(item_labels_next(&rest, label, text));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lines_are_read),
        cmocka_unit_test(test_a_wrong_line_spares_the_others),
        cmocka_unit_test(test_a_write_request_is_read),
        cmocka_unit_test(test_a_request_that_is_cut_or_damaged),
        cmocka_unit_test(test_a_cut_line_spares_those_before),
        cmocka_unit_test(test_both_protocols_give_any_labels_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
