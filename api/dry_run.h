/* dry_run=true on a post of points, documents or attributes. */
#pragma once

#include "api/formats/table.h"
#include "api/server/request.h"

/* Answers a dry run with how the body would be read, or fails as the post would. Hands any other request on
 * to `post`. */
bool dry_run_or_post(Request *request, TableKind kind, Handler post, GError **error);
