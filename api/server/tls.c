#include "api/server/tls.h"

#include <errno.h>
#include <gnutls/gnutls.h>
#include <gnutls/x509.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

/* TLS 1.3, and 1.2 with forward secrecy and authenticated encryption. */
#define PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2:-RSA:-AES-128-CBC:-AES-256-CBC"

struct TlsIdentity {
    char *chain, *key;
    gnutls_certificate_credentials_t credentials;
};

static void identity_clear(void *data)
{
    TlsIdentity *identity = data;
    if (identity->credentials)
        gnutls_certificate_free_credentials(identity->credentials);
    if (identity->key)
        explicit_bzero(identity->key, strlen(identity->key));
    g_free(identity->key);
    g_free(identity->chain);
}

TlsIdentity *tls_identity_ref(TlsIdentity *identity)
{
    return g_rc_box_acquire(identity);
}

void tls_identity_unref(TlsIdentity *identity)
{
    g_rc_box_release_full(identity, identity_clear);
}

static gnutls_datum_t datum_of(char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, strlen(text)};
}

static bool read_pem(const char *setting, const char *path, char **text, GError **error)
{
    /* GLib would quote the path, which may be a key that was given in its place. */
    if (access(path, R_OK) != 0)
        return FAIL(error, ERROR_INVALID, "cannot read %s: %s", setting, g_strerror(errno));
    g_autoptr(GError) fault = NULL;
    return g_file_get_contents(path, text, NULL, &fault) ||
           FAIL(error, ERROR_INVALID, "cannot read %s: %s", setting, fault->message);
}

/* One that has expired is taken, since a daemon that refuses to start would also stop training. */
static bool check_chain(gnutls_datum_t chain, const char *path, GError **error)
{
    gnutls_x509_crt_t *certificates;
    unsigned count;
    int fault = gnutls_x509_crt_list_import2(&certificates, &count, &chain, GNUTLS_X509_FMT_PEM, 0);
    if (fault < 0)
        return FAIL(error, ERROR_INVALID, "tls-certificate %s is not a chain of certificates in PEM (%s)",
                    path, gnutls_strerror(fault));
    if (gnutls_x509_crt_get_expiration_time(certificates[0]) < time(NULL))
        g_warning("the certificate in %s has expired, so clients will refuse it", path);
    for (unsigned i = 0; i < count; i++)
        gnutls_x509_crt_deinit(certificates[i]);
    gnutls_free(certificates);
    return true;
}

static bool pair_up(TlsIdentity *identity, const char *chain_path, const char *key_path, GError **error)
{
    gnutls_datum_t chain = datum_of(identity->chain), key = datum_of(identity->key);
    if (!check_chain(chain, chain_path, error))
        return false;
    if (gnutls_certificate_allocate_credentials(&identity->credentials) < 0)
        return FAIL(error, ERROR_INTERNAL, "there is no memory for the certificate");
    int fault = gnutls_certificate_set_x509_key_mem(identity->credentials, &chain, &key, GNUTLS_X509_FMT_PEM);
    if (fault == GNUTLS_E_CERTIFICATE_KEY_MISMATCH)
        return FAIL(error, ERROR_INVALID, "tls-key %s is not the key of the first certificate in %s",
                    key_path, chain_path);
    return fault >= 0 ||
           FAIL(error, ERROR_INVALID, "tls-key %s is not a private key in PEM without a passphrase (%s)",
                key_path, gnutls_strerror(fault));
}

TlsIdentity *tls_identity_load(const char *chain_path, const char *key_path, GError **error)
{
    TlsIdentity *identity = g_rc_box_new0(TlsIdentity);
    if (read_pem("tls-certificate", chain_path, &identity->chain, error) &&
        read_pem("tls-key", key_path, &identity->key, error) &&
        pair_up(identity, chain_path, key_path, error))
        return identity;
    tls_identity_unref(identity);
    return NULL;
}

/* The library does not start without a pair of its own, although tls_present replaces it in each session. */
void tls_list_options(const TlsIdentity *identity, struct MHD_OptionItem options[TLS_OPTION_COUNT])
{
    if (identity) {
        *options++ = (struct MHD_OptionItem){MHD_OPTION_HTTPS_PRIORITIES, 0, PRIORITIES};
        *options++ = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_CERT, 0, identity->chain};
        *options++ = (struct MHD_OptionItem){MHD_OPTION_HTTPS_MEM_KEY, 0, identity->key};
    }
    *options = (struct MHD_OptionItem){MHD_OPTION_END, 0, NULL};
}

static gnutls_session_t session_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
}

TlsIdentity *tls_present(TlsIdentity *identity, struct MHD_Connection *connection)
{
    gnutls_credentials_set(session_of(connection), GNUTLS_CRD_CERTIFICATE, identity->credentials);
    return tls_identity_ref(identity);
}

uint32_t tls_handshake_needs(struct MHD_Connection *connection)
{
    gnutls_session_t session = session_of(connection);
    /* A session has no description until its handshake is done. */
    char *description = gnutls_session_get_desc(session);
    if (!description)
        return gnutls_record_get_direction(session) ? EPOLLOUT : EPOLLIN;
    gnutls_free(description);
    return 0;
}
