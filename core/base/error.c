#include "core/base/error.h"

#define ERROR_ROW(code, status, title) [code] = {status, title},
static const struct {
    unsigned status;
    const char *title;
} errors[] = {ERROR_TABLE(ERROR_ROW)};

GQuark error_domain(void)
{
    return g_quark_from_static_string("forecastd");
}

static ErrorCode code_of(const GError *error)
{
    return error->domain == FORECASTD_ERROR ? (ErrorCode)error->code : ERROR_INTERNAL;
}

unsigned error_status(const GError *error)
{
    return errors[code_of(error)].status;
}

const char *error_title(const GError *error)
{
    return errors[code_of(error)].title;
}
