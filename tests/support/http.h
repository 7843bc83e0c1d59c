/* Requests to a test's daemon. A path includes its query, already percent-encoded. */
#pragma once

#include "tests/support/daemon.h"
#include "tests/support/json_path.h"

typedef struct {
    long status; /* 0 if no reply came */
    GString *headers, *body;
} Reply;

void reply_free(Reply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reply, reply_free)
/* A new string; NULL if the reply has no such header. */
char *reply_header_value(const Reply *reply, const char *name);

typedef struct {
    const char *method, *path;
    const void *body;           /* NULL for none; sent with curl's default Content-Type */
    size_t size;                /* 0 for a body that is a string */
    const char *const *headers; /* WORDS("Name: value", ...), or NULL */
} Call;

/* These three assert nothing, so any thread may use them. */
Reply *http_call(const Daemon *daemon, Call call);
Reply *http_send(const Daemon *daemon, const char *method, const char *path, const char *body);
long http_get_status(const Daemon *daemon, const char *path);

/* Each of these fails the test unless the reply has this status. */
void http_expect(const Daemon *daemon, long status, const char *method, const char *path, const char *body);
char *http_text(const Daemon *daemon, long status, const char *method, const char *path, const char *body);
json_t *http_json(const Daemon *daemon, long status, const char *method, const char *path, const char *body);
/* The reply must be a 200 that has these words. */
void http_contains(const Daemon *daemon, const char *method, const char *path, const char *body,
                   const char *words);
/* The reply must be a problem document whose detail has these words. */
void http_problem(const Daemon *daemon, long status, const char *method, const char *path, const char *body,
                  const char *words);
void assert_problem(const Reply *reply, long status, const char *words);

/* These wait for the training, which must succeed, and return the model. */
json_t *put_trained(const Daemon *daemon, const char *model, const char *spec);
json_t *retrain(const Daemon *daemon, const char *model);

/* How often `part` is in a reply's text. */
size_t occurrences(const char *text, const char *part);
/* The value of a line of /metrics, named with its labels; NaN if there is none. */
double http_metric(const Daemon *daemon, const char *name);

/* A request that is under way in a thread of its own. What `call` points to must outlive it. */
typedef struct Pending Pending;
Pending *http_begin(const Daemon *daemon, Call call);
Reply *http_finish(Pending *pending);

/* For what curl will not send: a connected socket, text sent on it, and all that comes until it is closed. */
int http_connect(const Daemon *daemon);
void http_write(int connection, const char *text);
char *http_read_to_end(int connection);
