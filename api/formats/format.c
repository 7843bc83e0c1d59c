#include "api/formats/format.h"

#include <string.h>

bool format_parse(const char *name, Format *format, GError **error)
{
    static const char *const names[] = {[FORMAT_JSON] = "json", [FORMAT_ROWS] = "rows", [FORMAT_CSV] = "csv"};
    for (*format = FORMAT_JSON; *format <= FORMAT_CSV; (*format)++)
        if (!name || strcmp(name, names[*format]) == 0)
            return true;
    return FAIL(error, ERROR_INVALID, "format must be json, rows or csv");
}

const char *format_content_type(Format format)
{
    return format == FORMAT_CSV ? "text/csv; charset=utf-8" : "application/json";
}
