/* The forms that a reply can take. */
#pragma once

#include "core/base/error.h"

/* FORMAT_ROWS is a JSON array of flat objects, which is what a listing in FORMAT_JSON is too. */
typedef enum { FORMAT_JSON, FORMAT_ROWS, FORMAT_CSV } Format;

/* The value of `format=`; NULL gives FORMAT_JSON. */
bool format_parse(const char *name, Format *format, GError **error);
const char *format_content_type(Format format);
