/* Calls from web pages of the origins that the operator has named. A token is still needed where one is set.
 * On the event loop, except that cors_origins_parse and cors_share run anywhere. */
#pragma once

#include <microhttpd.h>

#include "api/server/request.h"

/* From a list with commas, to each origin as a browser would send it; for g_strfreev. */
char **cors_origins_parse(const char *list, GError **error);
/* The request's Origin if it is one of `origins`, which may be NULL; else NULL. */
const char *cors_named_origin(char *const *origins, const Request *request);

bool cors_is_preflight(const Request *request, const char *method);
/* Sets the reply, or refuses an origin that is not named. A preflight never bears a token. */
bool cors_answer_preflight(Request *request, GError **error);
/* Lets a page of this origin read the response. */
void cors_share(struct MHD_Response *response, const char *origin);
