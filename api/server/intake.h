/* A request's way from its first line to the end of its reply: libmicrohttpd's callbacks for requests, each
 * with an Intake as its context. On the event loop. */
#pragma once

#include "api/server/clients.h"
#include "api/server/downloads.h"
#include "api/server/exchange.h"
#include "api/server/guard.h"
#include "api/server/upload.h"

typedef struct {
    Api api;
    Tokens *tokens;
    char **cors_origins; /* NULL for none */
    Clients clients;
    Uploads uploads;
    Downloads downloads;
    bool log_requests;

    bool stopping;
    size_t replies_owed;
} Intake;

/* Returns the request's state, which is its Client. */
void *intake_begin(void *context, const char *target, struct MHD_Connection *connection);
enum MHD_Result intake_continue(void *context, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *data, size_t *size,
                                void **state);
void intake_end(void *context, struct MHD_Connection *connection, void **state,
                enum MHD_RequestTerminationCode code);

/* These two resume connections, so the library must run afterwards. */
/* For a request that the dispatcher has answered after all. */
void intake_resume(Intake *intake, Request *request);
/* If places are short, frees those of clients that waited for a job and have left. */
void intake_dismiss_absent(Intake *intake);

GError *intake_stopping_error(void);
