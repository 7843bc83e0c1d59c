/* A real forecastd for a test, on a scratch directory and a free loopback port. Anything unexpected fails the
 * test. Use it through the fixtures:
 *
 *     static void test_x(void **state) {
 *         Daemon *daemon = *state;
 *         json_auto_t *summary = http_json(daemon, 200, "GET", "/v1/datasets/d", NULL);
 *     }
 *     cmocka_unit_test_setup_teardown(test_x, daemon_setup, daemon_teardown)   // or DAEMON_TEST(test_x)
 */
#pragma once

#include "tests/support/check.h"

#define DAEMON_PROGRAM BUILD_DIR "/forecastd"
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct {
    char *directory; /* scratch, removed at the end; the data is in its "data", and the log in its "log" */
    /* For the next start, and owned: more flags, and the whole environment. */
    char **flags, **environment;
    /* For another program, and owned: its whole command, and what it logs once it is ready, which may go on
     * with an address and a port. */
    char **command;
    const char *ready;
    int passed_socket; /* handed over as systemd would, if not -1 */
    GPid pid;          /* 0 while it is not running */
    int port;
    const char *authority; /* if set, calls use HTTPS and trust the certificates in this file */
} Daemon;

/* daemon_prepare leaves it to the test to start the daemon. The teardown stops it as daemon_stop does. */
int daemon_setup(void **state);
int daemon_prepare(void **state);
int daemon_teardown(void **state);
#define DAEMON_TEST(test) cmocka_unit_test_setup_teardown(test, daemon_setup, daemon_teardown)
#define UNSTARTED_DAEMON_TEST(test) cmocka_unit_test_setup_teardown(test, daemon_prepare, daemon_teardown)

void daemon_set_flags(Daemon *daemon, const char *const *flags);
void daemon_set_variable(Daemon *daemon, const char *name, const char *value);
/* Listens on a free loopback port, and hands that socket to each start. */
void daemon_pass_socket(Daemon *daemon);
/* For g_free: a file of the data directory, or with NULL the directory. */
char *daemon_data_path(const Daemon *daemon, const char *name);
/* Writes a file in the scratch directory, and returns its path. */
char *daemon_write_file(const Daemon *daemon, const char *name, const char *text);

/* Returns once it listens. Each start has a new port and a new log. */
void daemon_start(Daemon *daemon);
/* Starts it, expects it to give up by itself, and returns its exit status. */
int daemon_start_in_vain(Daemon *daemon);
/* With these flags it must exit with 2, and log the words but not `hidden`. */
void daemon_expect_refusal(Daemon *daemon, const char *const *flags, const char *words, const char *hidden);
/* SIGTERM. The test fails unless it exits with 0, so a sanitizer's report in the daemon counts. */
void daemon_stop(Daemon *daemon);
/* The same, for one that has had its SIGTERM. */
void daemon_await_exit(Daemon *daemon);
/* SIGKILL. The test fails if it had died before. */
void daemon_kill(Daemon *daemon);
void daemon_restart(Daemon *daemon);

char *daemon_log(const Daemon *daemon);
void daemon_await_log(const Daemon *daemon, const char *words);

/* Waits until `condition` holds, and fails the test if that takes a minute. */
#define await_true(condition) \
    for (gint64 deadline_ = g_get_monotonic_time() + G_TIME_SPAN_MINUTE; !(condition); g_usleep(2000)) \
        if (g_get_monotonic_time() > deadline_) \
    fail_msg("waited in vain for %s", #condition)
