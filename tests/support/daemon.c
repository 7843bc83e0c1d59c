#include "tests/support/daemon.h"

#include <fcntl.h>
#include <ftw.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define LISTENING "listening on "

int daemon_prepare(void **state)
{
    Daemon *daemon = g_new(Daemon, 1);
    *daemon = (Daemon){
        .directory = g_dir_make_tmp("forecastd-test-XXXXXX", NULL),
        .environment = g_get_environ(),
        .ready = LISTENING,
        .passed_socket = -1,
    };
    assert_non_null(daemon->directory);
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, "FORECASTD_") || g_str_equal(*name, "NOTIFY_SOCKET"))
            daemon->environment = g_environ_unsetenv(daemon->environment, *name);
    *state = daemon;
    return 0;
}

int daemon_setup(void **state)
{
    daemon_prepare(state);
    daemon_start(*state);
    return 0;
}

void daemon_set_flags(Daemon *daemon, const char *const *flags)
{
    g_strfreev(daemon->flags);
    daemon->flags = g_strdupv((char **)flags);
}

void daemon_set_variable(Daemon *daemon, const char *name, const char *value)
{
    daemon->environment = g_environ_setenv(daemon->environment, name, value, true);
}

void daemon_pass_socket(Daemon *daemon)
{
    struct sockaddr_in loopback = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    daemon->passed_socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_return_code(bind(daemon->passed_socket, (struct sockaddr *)&loopback, sizeof loopback), 0);
    assert_return_code(listen(daemon->passed_socket, 8), 0);
}

char *daemon_data_path(const Daemon *daemon, const char *name)
{
    return g_build_filename(daemon->directory, "data", name, NULL);
}

char *daemon_write_file(const Daemon *daemon, const char *name, const char *text)
{
    char *path = g_build_filename(daemon->directory, name, NULL);
    assert_succeeds(g_file_set_contents(path, text, -1, &error));
    return path;
}

char *daemon_log(const Daemon *daemon)
{
    g_autofree char *path = g_build_filename(daemon->directory, "log", NULL);
    char *log = NULL;
    return g_file_get_contents(path, &log, NULL, NULL) ? log : g_strdup("");
}

static bool log_has(const Daemon *daemon, const char *words)
{
    g_autofree char *log = daemon_log(daemon);
    return strstr(log, words);
}

void daemon_await_log(const Daemon *daemon, const char *words)
{
    await_true(log_has(daemon, words));
}

static void print_log(const Daemon *daemon)
{
    g_autofree char *log = daemon_log(daemon);
    fprintf(stderr, "The daemon's log:\n%s", log);
}

/* So that a test that crashes leaves no daemon behind. */
static void die_with_parent(void *context G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

static GStrv usual_command(const Daemon *daemon, bool passes)
{
    g_autofree char *data = daemon_data_path(daemon, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (passes)
        g_strv_builder_add_many(builder, "/bin/sh", "-c", "LISTEN_FDS=1 LISTEN_PID=$$ exec \"$@\"", "sh",
                                NULL);
    /* For a test that is its own daemon, to stand in for library calls there. */
    const char *program = g_environ_getenv(daemon->environment, "TESTED_PROGRAM");
    g_strv_builder_add_many(builder, program ? program : DAEMON_PROGRAM, "--data-dir", data, "--listen",
                            "127.0.0.1:0", NULL);
    if (daemon->flags)
        g_strv_builder_addv(builder, (const char **)daemon->flags);
    return g_strv_builder_end(builder);
}

static void spawn(Daemon *daemon)
{
    assert_int_equal(daemon->pid, 0);
    bool passes = daemon->passed_socket >= 0;
    g_auto(GStrv) command = daemon->command ? g_strdupv(daemon->command) : usual_command(daemon, passes);
    g_autofree char *log_path = g_build_filename(daemon->directory, "log", NULL);
    int log = open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
    int target = SD_LISTEN_FDS_START;
    assert_succeeds(g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const *)command, (const char *const *)daemon->environment,
        G_SPAWN_DO_NOT_REAP_CHILD, die_with_parent, NULL, -1, log, log, &daemon->passed_socket, &target,
        passes, &daemon->pid, NULL, NULL, NULL, &error));
    close(log);
}

static bool has_ended(Daemon *daemon, int *status)
{
    if (daemon->pid && waitpid(daemon->pid, status, WNOHANG) == daemon->pid)
        daemon->pid = 0;
    return daemon->pid == 0;
}

/* The status as waitpid gives it. A daemon that takes a minute to end is killed. */
static int reap(Daemon *daemon)
{
    int status = 0;
    gint64 deadline = g_get_monotonic_time() + G_TIME_SPAN_MINUTE;
    for (; !has_ended(daemon, &status); g_usleep(1000))
        if (g_get_monotonic_time() > deadline)
            kill(daemon->pid, SIGKILL);
    return status;
}

void daemon_start(Daemon *daemon)
{
    spawn(daemon);
    int status;
    await_true(log_has(daemon, daemon->ready) || has_ended(daemon, &status));
    if (!daemon->pid) {
        print_log(daemon);
        fail_msg("the daemon did not start");
    }
    g_autofree char *log = daemon_log(daemon);
    g_autofree char *pattern = g_strconcat(daemon->ready, "\\S+:(\\d+)", NULL);
    g_auto(GStrv) parts = g_regex_split_simple(pattern, log, 0, 0);
    daemon->port = parts[1] ? (int)g_ascii_strtoll(parts[1], NULL, 10) : 0;
}

int daemon_start_in_vain(Daemon *daemon)
{
    spawn(daemon);
    int status = 0;
    await_true(has_ended(daemon, &status) || log_has(daemon, LISTENING));
    assert_int_equal(daemon->pid, 0);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

void daemon_expect_refusal(Daemon *daemon, const char *const *flags, const char *words, const char *hidden)
{
    daemon_set_flags(daemon, flags);
    assert_int_equal(daemon_start_in_vain(daemon), 2);
    g_autofree char *log = daemon_log(daemon);
    assert_contains(log, words);
    assert_false(log_has(daemon, hidden));
}

static bool ends_cleanly(Daemon *daemon)
{
    int status = reap(daemon);
    bool clean = status == 0 && !log_has(daemon, "assertion") && !log_has(daemon, "Sanitizer");
    if (!clean)
        print_log(daemon);
    return clean;
}

static bool stops_cleanly(Daemon *daemon)
{
    kill(daemon->pid, SIGTERM);
    return ends_cleanly(daemon);
}

void daemon_await_exit(Daemon *daemon)
{
    assert_true(ends_cleanly(daemon));
}

void daemon_stop(Daemon *daemon)
{
    assert_int_not_equal(daemon->pid, 0);
    assert_true(stops_cleanly(daemon));
}

void daemon_kill(Daemon *daemon)
{
    assert_int_not_equal(daemon->pid, 0);
    kill(daemon->pid, SIGKILL);
    int status = reap(daemon);
    if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL) {
        print_log(daemon);
        fail_msg("the daemon had died already");
    }
}

void daemon_restart(Daemon *daemon)
{
    daemon_stop(daemon);
    daemon_start(daemon);
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED, int type G_GNUC_UNUSED,
                        struct FTW *place G_GNUC_UNUSED)
{
    return remove(path);
}

int daemon_teardown(void **state)
{
    Daemon *daemon = *state;
    bool clean = !daemon->pid || stops_cleanly(daemon);
    nftw(daemon->directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    if (daemon->passed_socket >= 0)
        close(daemon->passed_socket);
    g_strfreev(daemon->flags);
    g_strfreev(daemon->command);
    g_strfreev(daemon->environment);
    g_free(daemon->directory);
    g_free(daemon);
    return clean ? 0 : -1;
}
