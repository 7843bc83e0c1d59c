/* A handler's answer. The functions that set a body return true, so that a handler can end with one. */
#pragma once

#include "api/server/request.h"

#define MEDIA_JSON "application/json"
#define MEDIA_TEXT "text/plain; charset=utf-8"

/* Takes the reference to `json`. NULL, as from a failed json_pack, gives a 500. */
bool reply_json(Request *request, unsigned status, json_t *json);
/* Takes the reference to `body`. `media_type` must outlive the request. */
bool reply_bytes(Request *request, unsigned status, const char *media_type, GBytes *body);
/* A 200 with the first `size` bytes of a regular file. Takes the descriptor. */
bool reply_file(Request *request, const char *media_type, int descriptor, uint64_t size);
/* A 204. */
bool reply_nothing(Request *request);

/* These add to the reply, before or after its body is set. A problem document drops them. */
void reply_header(Request *request, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* A Forecastd-Warning for each string of this array, which is borrowed. */
void reply_warnings(Request *request, const json_t *warnings);
/* `Link: <...>; rel="next"`: this request's URL, with one parameter set to a value, which this escapes. */
void reply_next_page(Request *request, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);
