/* Flags, variables and the configuration file. */
#include <signal.h>

#include "daemon/settings.h"
#include "tests/support/http.h"

static Settings *load(const char *const *arguments, GError **error)
{
    g_auto(Flags) flags = {0};
    return flags_parse((char **)arguments, &flags, error) ? settings_load(&flags, error) : NULL;
}

static void test_flags_override_variables_which_override_the_file(void **state)
{
    g_autofree char *path = daemon_write_file(*state, "config",
                                              "# Mine\r\n[forecastd]\r\nthreads = 1\r\njobs-kept=1\r\n"
                                              "cache-size = 5g \r\ndata-dir = /srv/donn\u00e9es\r\n");
    g_setenv("FORECASTD_CONFIG", path, true);
    g_setenv("FORECASTD_THREADS", "2", true);
    g_setenv("FORECASTD_JOBS_KEPT", "2", true);
    g_autoptr(Settings) settings = load(WORDS("forecastd", "--threads=3"), NULL);
    for (const char *const *name = WORDS("FORECASTD_CONFIG", "FORECASTD_THREADS", "FORECASTD_JOBS_KEPT");
         *name; name++)
        g_unsetenv(*name);

    assert_non_null(settings);
    assert_int_equal(settings->threads, 3);
    assert_int_equal(settings->jobs_kept, 2);
    assert_int_equal(settings->cache_size, (size_t)5 << 30);
    assert_string_equal(settings->data_dir, "/srv/donn\u00e9es");
    assert_string_equal(settings->listen, "127.0.0.1:8642");
    assert_false(tokens_are_set(settings->tokens));
}

static void assert_refused(Daemon *daemon, const char *const *flags, const char *words)
{
    daemon_expect_refusal(daemon, flags, words, "secret");
}

static void test_wrong_flags_are_named(void **state)
{
    assert_refused(*state, WORDS("--lisen", "x"), "--lisen");
    assert_refused(*state, WORDS("start"), "unexpected argument \"start\"");
    assert_refused(*state, WORDS("--token", "secret-secret-secret"), "--token");
    assert_refused(*state, WORDS("--read-token=secret-secret-secret"), "--read-token");
    assert_refused(*state, WORDS("--token-file", "secret-secret-secret"), "cannot read token-file: No such");
    assert_refused(*state, WORDS("--listen", "8642"), "HOST:PORT");
    assert_refused(*state, WORDS("--listen", "127.0.0.1:65536"), "HOST:PORT");
    assert_refused(*state, WORDS("--threads", "0"), "threads must be a whole number from 1");
    assert_refused(*state, WORDS("--max-body", "1.5G"), "max-body must be a size");
    assert_refused(*state, WORDS("--cache-size", "99999999999T"), "cache-size must be a size");
    assert_refused(*state, WORDS("--log-level", "loud"), "log-level must be");
    assert_refused(*state, WORDS("--data-dir", ""), "data-dir is empty");
}

static void test_wrong_files_are_named_without_quoting_the_token(void **state)
{
    const char *const cases[][2] = {
        {"[forecastd]\nlisen = x\n", "unknown setting \"lisen\""},
        {"[forecastd]\ntoken: secret-secret-secret==\n", "unknown setting that begins \"tok\""},
        {"[forecastd]\nsecret-secret-==\n", "unknown setting"},
        {"[server]\nthreads = 1\n", "unknown section [server]"},
        {"threads = 1\n", "[forecastd] followed by"},
        {"[forecastd]\ntoken secret-secret-secret\n", "name = value"},
        {"[forecastd]\ntoken = secret\n", "the token must be 16 to"},
        {"[forecastd]\ntoken =\n", "token is empty"},
        {"[forecastd]\ntoken = secret-secret-secret\ntoken-file = x\n", "not both"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = daemon_write_file(*state, "config", cases[i][0]);
        assert_refused(*state, WORDS("--config", path), cases[i][1]);
    }
    assert_refused(*state, WORDS("--config", "no-such-file"), "cannot read no-such-file");
}

static char *output_of(const char *flag)
{
    char *output;
    int status;
    assert_succeeds(g_spawn_sync(NULL, (char **)WORDS(DAEMON_PROGRAM, flag), NULL, 0, NULL, NULL, &output,
                                 NULL, &status, &error));
    assert_int_equal(status, 0);
    return output;
}

static void test_the_help_and_the_shipped_sample_come_from_the_table(void **state)
{
    g_autofree char *help = output_of("--help"), *version = output_of("--version");
    assert_contains(help, "--listen=HOST:PORT");
    assert_contains(help, "(default: 127.0.0.1:8642)");
    assert_string_equal(version, PACKAGE_STRING "\n");

    g_autofree char *printed = output_of("--sample-config"), *shipped = NULL;
    assert_succeeds(g_file_get_contents(SOURCE_DIR "/systemd/forecastd.conf", &shipped, NULL, &error));
    assert_string_equal(shipped, printed);

    /* Uncommenting a line that shows a default must change nothing. */
    g_autoptr(GRegex) with_default = g_regex_new("^#([a-z-]+ = [^A-Z])", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *uncommented = g_regex_replace(with_default, shipped, -1, 0, "\\1", 0, NULL);
    assert_contains(uncommented, "\nledger-size = 256M\n");
    g_autofree char *path = daemon_write_file(*state, "config", uncommented);
    g_autoptr(Settings) stated = load(WORDS("forecastd", "--config", path), NULL);
    g_autoptr(Settings) unstated = load(WORDS("forecastd"), NULL);
    assert_non_null(stated);
    assert_memory_equal(&stated->max_body, &unstated->max_body,
                        sizeof(Settings) - offsetof(Settings, max_body));
}

static void test_a_reload_applies_what_it_can_and_keeps_all_on_a_mistake(void **state)
{
    Daemon *daemon = *state;
    g_autofree char *path = daemon_write_file(daemon, "config", "");
    g_autofree char *body = g_strnfill(2048, ' ');
    daemon_set_flags(daemon, WORDS("--config", path));
    daemon_start(daemon);
    http_expect(daemon, 400, "PUT", "/v1/models/m", body);

    g_free(daemon_write_file(daemon, "config", "[forecastd]\nmax-body = 1K\nidle-timeout = 5\n"));
    kill(daemon->pid, SIGHUP);
    daemon_await_log(daemon, "reloaded");
    daemon_await_log(daemon, "the change of idle-timeout takes a restart");
    http_expect(daemon, 413, "PUT", "/v1/models/m", body);

    g_free(daemon_write_file(daemon, "config", "[forecastd]\nmax-body = 1M\ncache-size = lots\n"));
    kill(daemon->pid, SIGHUP);
    daemon_await_log(daemon, "kept the old settings: cache-size");
    http_expect(daemon, 413, "PUT", "/v1/models/m", body);
}

static void test_a_misspelt_variable_is_named(void **state)
{
    Daemon *daemon = *state;
    daemon_set_variable(daemon, "FORECASTD_TOKN", "secret-secret-secret");
    daemon_set_variable(daemon, "FORECASTD_JOBS_KEPT", "5");
    daemon_start(daemon);
    g_autofree char *log = daemon_log(daemon);
    assert_contains(log, "ignoring the variable FORECASTD_TOKN");
    assert_null(strstr(log, "secret"));
    assert_null(strstr(log, "JOBS_KEPT"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSTARTED_DAEMON_TEST(test_a_misspelt_variable_is_named),
        UNSTARTED_DAEMON_TEST(test_flags_override_variables_which_override_the_file),
        UNSTARTED_DAEMON_TEST(test_wrong_flags_are_named),
        UNSTARTED_DAEMON_TEST(test_wrong_files_are_named_without_quoting_the_token),
        UNSTARTED_DAEMON_TEST(test_the_help_and_the_shipped_sample_come_from_the_table),
        UNSTARTED_DAEMON_TEST(test_a_reload_applies_what_it_can_and_keeps_all_on_a_mistake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
