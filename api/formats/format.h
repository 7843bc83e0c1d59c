/* The forms that a reply can take. */
#pragma once

#include "core/base/error.h"

/* FORMAT_ROWS is a JSON array of flat objects, which is what a listing in FORMAT_JSON is too. The last two
 * are for forecasts alone. */
typedef enum { FORMAT_JSON, FORMAT_ROWS, FORMAT_CSV, FORMAT_SVG, FORMAT_PROMETHEUS } Format;

/* The value of `format=`; NULL gives FORMAT_JSON. */
bool format_parse(const char *name, Format *format, GError **error);
bool format_parse_for_forecast(const char *name, Format *format, GError **error);
const char *format_content_type(Format format);
