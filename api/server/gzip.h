/* Compressed replies. Safe on any thread. */
#pragma once

#include "core/base/error.h"

/* Whether this value of Accept-Encoding, which may be NULL, admits gzip. */
bool gzip_is_accepted(const char *accepted);
/* NULL if memory runs out, or if it would be no smaller. */
GBytes *gzip_pack(GBytes *plain);
