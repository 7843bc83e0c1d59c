/* Errors are GErrors of one domain. A message is written for the user: it names the cause and the remedy,
 * starts in lower case and has no full stop. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* X(code, HTTP status, title) */
#define ERROR_TABLE(X) \
    X(ERROR_INVALID, 400, "Bad Request") \
    X(ERROR_UNAUTHORIZED, 401, "Unauthorized") \
    X(ERROR_FORBIDDEN, 403, "Forbidden") \
    X(ERROR_NOT_FOUND, 404, "Not Found") \
    X(ERROR_METHOD, 405, "Method Not Allowed") \
    X(ERROR_CONFLICT, 409, "Conflict") \
    X(ERROR_CANCELLED, 409, "Conflict") \
    X(ERROR_TOO_LARGE, 413, "Content Too Large") \
    X(ERROR_UNSUPPORTED_MEDIA, 415, "Unsupported Media Type") \
    X(ERROR_UNPROCESSABLE, 422, "Unprocessable Content") \
    X(ERROR_TOO_MANY, 429, "Too Many Requests") \
    X(ERROR_INTERNAL, 500, "Internal Server Error") \
    X(ERROR_DAMAGED, 500, "Internal Server Error") \
    X(ERROR_UNAVAILABLE, 503, "Service Unavailable") \
    X(ERROR_NO_SPACE, 507, "Insufficient Storage")

#define ERROR_CODE(code, status, title) code,
typedef enum { ERROR_TABLE(ERROR_CODE) } ErrorCode;
#undef ERROR_CODE

#define FORECASTD_ERROR (error_domain())
GQuark error_domain(void);

/* Set *error and give false or NULL, so that a failure is one statement. */
#define FAIL(error, code, ...) (g_set_error((error), FORECASTD_ERROR, (code), __VA_ARGS__), false)
#define FAIL_NULL(error, code, ...) (g_set_error((error), FORECASTD_ERROR, (code), __VA_ARGS__), NULL)

/* An error of another domain counts as ERROR_INTERNAL. */
unsigned error_status(const GError *error);
const char *error_title(const GError *error);
