#include "api/formats/format.h"

#include <string.h>

static const struct {
    const char *name, *content_type;
} formats[] = {
    [FORMAT_JSON] = {"json", "application/json"},
    [FORMAT_ROWS] = {"rows", "application/json"},
    [FORMAT_CSV] = {"csv", "text/csv; charset=utf-8"},
    [FORMAT_SVG] = {"svg", "image/svg+xml"},
    [FORMAT_PROMETHEUS] = {"prometheus", "text/plain; version=0.0.4; charset=utf-8"},
};

static bool find(const char *name, Format last, Format *format)
{
    for (*format = FORMAT_JSON; *format <= last; (*format)++)
        if (!name || strcmp(name, formats[*format].name) == 0)
            return true;
    return false;
}

bool format_parse(const char *name, Format *format, GError **error)
{
    return find(name, FORMAT_CSV, format) || FAIL(error, ERROR_INVALID, "format must be json, rows or csv");
}

bool format_parse_for_forecast(const char *name, Format *format, GError **error)
{
    return find(name, FORMAT_PROMETHEUS, format) ||
           FAIL(error, ERROR_INVALID, "format must be json, rows, csv, svg or prometheus");
}

const char *format_content_type(Format format)
{
    return formats[format].content_type;
}
