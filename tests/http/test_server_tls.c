/* HTTPS, with certificates that are made here. */
#include <gnutls/gnutls.h>
#include <gnutls/x509.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/http.h"

#define POINTS "/v1/datasets/d/points"
#define DAY_SECONDS 86400
#define HALF_A_HELLO "\x16\x03\x01"

typedef struct {
    gnutls_x509_crt_t certificate;
    gnutls_x509_privkey_t key;
} Pair;

static void pair_clear(Pair *pair)
{
    gnutls_x509_crt_deinit(pair->certificate);
    gnutls_x509_privkey_deinit(pair->key);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, pair_clear)

/* For 127.0.0.1, and fit to sign others. Without an issuer it signs itself. */
static Pair pair_new(const char *name, const Pair *issuer)
{
    Pair pair;
    gnutls_x509_privkey_init(&pair.key);
    gnutls_x509_privkey_generate(pair.key, GNUTLS_PK_ECDSA, GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1),
                                 0);
    gnutls_x509_crt_init(&pair.certificate);
    gnutls_x509_crt_t made = pair.certificate;
    gnutls_x509_crt_set_version(made, 3);
    gnutls_x509_crt_set_serial(made, "\1", 1);
    gnutls_x509_crt_set_key(made, pair.key);
    gnutls_x509_crt_set_dn_by_oid(made, GNUTLS_OID_X520_COMMON_NAME, 0, name, strlen(name));
    gnutls_x509_crt_set_subject_alt_name(made, GNUTLS_SAN_IPADDRESS, "\177\0\0\1", 4, GNUTLS_FSAN_SET);
    gnutls_x509_crt_set_ca_status(made, true);
    gnutls_x509_crt_set_activation_time(made, time(NULL) - DAY_SECONDS);
    gnutls_x509_crt_set_expiration_time(made, time(NULL) + DAY_SECONDS);
    const Pair *signer = issuer ? issuer : &pair;
    assert_int_equal(gnutls_x509_crt_sign2(made, signer->certificate, signer->key, GNUTLS_DIG_SHA256, 0), 0);
    return pair;
}

static char *text_of(gnutls_datum_t pem)
{
    char *text = g_strndup((char *)pem.data, pem.size);
    gnutls_free(pem.data);
    return text;
}

static char *certificate_text(const Pair *pair)
{
    gnutls_datum_t pem;
    assert_int_equal(gnutls_x509_crt_export2(pair->certificate, GNUTLS_X509_FMT_PEM, &pem), 0);
    return text_of(pem);
}

static void write_key(const Daemon *daemon, const Pair *pair)
{
    gnutls_datum_t pem;
    assert_int_equal(gnutls_x509_privkey_export2(pair->key, GNUTLS_X509_FMT_PEM, &pem), 0);
    g_autofree char *text = text_of(pem);
    g_free(daemon_write_file(daemon, "tls-key", text));
}

/* Writes a chain of two under a new root, which the daemon's clients trust alone from then on. */
static void issue(Daemon *daemon)
{
    static char root_path[PATH_MAX];
    g_auto(Pair) root = pair_new("root", NULL), middle = pair_new("middle", &root),
                 own = pair_new("own", &middle);
    g_autofree char *root_text = certificate_text(&root), *first = certificate_text(&own);
    g_autofree char *second = certificate_text(&middle), *chain = g_strconcat(first, second, NULL);
    g_autofree char *trusted = daemon_write_file(daemon, "root", root_text);
    g_autofree char *chain_path = daemon_write_file(daemon, "tls-certificate", chain);
    g_autofree char *key_path = g_build_filename(daemon->directory, "tls-key", NULL);
    write_key(daemon, &own);
    g_strlcpy(root_path, trusted, sizeof root_path);
    daemon->authority = root_path;
    daemon_set_flags(daemon, WORDS("--tls-certificate", chain_path, "--tls-key", key_path));
}

typedef struct {
    gnutls_session_t session;
    gnutls_certificate_credentials_t credentials;
    bool is_open;
} Line;

static void line_clear(Line *line)
{
    close(gnutls_transport_get_int(line->session));
    gnutls_deinit(line->session);
    gnutls_certificate_free_credentials(line->credentials);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Line, line_clear)

static Line line_open(int connection, const char *version)
{
    Line line;
    g_autofree char *priorities = g_strconcat("NORMAL:-VERS-ALL:+VERS-TLS", version, NULL);
    gnutls_init(&line.session, GNUTLS_CLIENT | GNUTLS_NO_SIGNAL);
    gnutls_certificate_allocate_credentials(&line.credentials);
    gnutls_credentials_set(line.session, GNUTLS_CRD_CERTIFICATE, line.credentials);
    assert_int_equal(gnutls_priority_set_direct(line.session, priorities, NULL), 0);
    gnutls_transport_set_int(line.session, connection);
    line.is_open = gnutls_handshake(line.session) == 0;
    return line;
}

/* Sends the requests in one record, and reads until the replies hold `words`. */
static void line_expect(const Line *line, const char *requests, const char *words)
{
    assert_int_equal(gnutls_record_send(line->session, requests, strlen(requests)), strlen(requests));
    g_autoptr(GString) replies = g_string_new(NULL);
    while (!strstr(replies->str, words)) {
        char buffer[4096];
        ssize_t size = gnutls_record_recv(line->session, buffer, sizeof buffer);
        assert_true(size > 0);
        g_string_append_len(replies, buffer, size);
    }
}

/* A loop that spins is never found asleep. */
static bool loop_sleeps(const Daemon *daemon)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/stat", daemon->pid), *status = NULL;
    assert_succeeds(g_file_get_contents(path, &status, NULL, &error));
    return strstr(status, ") S ");
}

static void test_everything_works_with_socket_and_credentials_from_systemd(void **state)
{
    Daemon *daemon = *state;
    daemon_pass_socket(daemon);
    issue(daemon);
    daemon_set_flags(daemon, NULL);
    daemon_set_variable(daemon, "CREDENTIALS_DIRECTORY", daemon->directory);
    daemon_start(daemon);
    daemon_await_log(daemon, "listening on https://");

    g_autoptr(GString) table = g_string_new("time,y\n");
    for (int row = 0; row < 60000; row++)
        g_string_append_printf(table, "%d,%d\n", 1704067200 + row, row);
    http_expect(daemon, 200, "POST", POINTS, table->str);
    g_autofree char *points = http_text(daemon, 200, "GET", POINTS "?format=csv&limit=60000", NULL);
    assert_true(g_str_has_suffix(points, ",59999\n"));
    g_autoptr(Reply) backup = http_send(daemon, "GET", "/v1/backup", NULL);
    assert_int_equal(backup->status, 200);
    assert_string_equal(backup->body->str, "SQLite format 3");

    /* GnuTLS takes the whole record from the socket, and holds the later requests while the first waits. */
    g_autoptr(GString) many = g_string_new(NULL);
    while (many->len < 16000)
        g_string_append(many, "GET /v1/datasets HTTP/1.1\r\nHost: localhost\r\n\r\n");
    g_string_append(many, "GET /last HTTP/1.1\r\nHost: localhost\r\n\r\n");
    g_auto(Line) line = line_open(http_connect(daemon), "1.3");
    line_expect(&line, many->str, "nothing at /last");
}

static void test_old_versions_and_unfinished_handshakes_get_nothing(void **state)
{
    Daemon *daemon = *state;
    issue(daemon);
    daemon_start(daemon);
    for (const char *const *version = WORDS("1.0", "1.1", "1.2", "1.3"); *version; version++) {
        g_auto(Line) line = line_open(http_connect(daemon), *version);
        assert_int_equal(line.is_open, strcmp(*version, "1.2") >= 0);
    }
    Daemon plain = *daemon;
    plain.authority = NULL;
    g_autoptr(Reply) none = http_send(&plain, "GET", "/healthz", NULL);
    assert_int_equal(none->status, 0);

    int halting = http_connect(daemon), leaving = http_connect(daemon);
    http_write(halting, HALF_A_HELLO);
    http_write(leaving, HALF_A_HELLO);
    await_true(http_metric(daemon, "forecastd_http_connections") == 3);
    await_true(loop_sleeps(daemon));
    close(leaving);
    await_true(http_metric(daemon, "forecastd_http_connections") == 2);
    daemon_stop(daemon);
    g_free(http_read_to_end(halting));
}

static void test_a_reload_takes_a_renewed_pair_and_no_bad_one(void **state)
{
    Daemon *daemon = *state;
    issue(daemon);
    daemon_start(daemon);
    g_auto(Line) old = line_open(http_connect(daemon), "1.3");
    int unbegun = http_connect(daemon);
    await_true(http_metric(daemon, "forecastd_http_connections") == 3);

    issue(daemon);
    g_autoptr(Reply) distrusted = http_send(daemon, "GET", "/healthz", NULL);
    assert_int_equal(distrusted->status, 0);
    kill(daemon->pid, SIGHUP);
    daemon_await_log(daemon, "reloaded");
    http_expect(daemon, 200, "GET", "/healthz", NULL);
    g_auto(Line) late = line_open(unbegun, "1.2");
    line_expect(&old, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", "\"ok\"");
    line_expect(&late, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", "\"ok\"");

    g_auto(Pair) other = pair_new("other", NULL);
    write_key(daemon, &other);
    kill(daemon->pid, SIGHUP);
    daemon_await_log(daemon, "kept the old settings: tls-key");
    http_expect(daemon, 200, "GET", "/healthz", NULL);
}

static void expect_refusal(Daemon *daemon, const char *words)
{
    assert_int_equal(daemon_start_in_vain(daemon), 2);
    daemon_await_log(daemon, words);
}

static void test_a_wrong_pair_is_named_at_the_start(void **state)
{
    Daemon *daemon = *state;
    issue(daemon);
    g_auto(Pair) other = pair_new("other", NULL);
    write_key(daemon, &other);
    expect_refusal(daemon, "is not the key of the first certificate");
    g_free(daemon_write_file(daemon, "tls-key", "no key"));
    expect_refusal(daemon, "without a passphrase");
    g_autofree char *chain = daemon_write_file(daemon, "tls-certificate", "");
    expect_refusal(daemon, "is not a chain of certificates");
    assert_int_equal(unlink(chain), 0);
    expect_refusal(daemon, "cannot read tls-certificate");
    daemon_set_flags(daemon, WORDS("--tls-certificate", chain));
    expect_refusal(daemon, "set both");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNSTARTED_DAEMON_TEST(test_everything_works_with_socket_and_credentials_from_systemd),
        UNSTARTED_DAEMON_TEST(test_old_versions_and_unfinished_handshakes_get_nothing),
        UNSTARTED_DAEMON_TEST(test_a_reload_takes_a_renewed_pair_and_no_bad_one),
        UNSTARTED_DAEMON_TEST(test_a_wrong_pair_is_named_at_the_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
