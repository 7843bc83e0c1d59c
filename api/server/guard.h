/* Who may call. With tokens, whoever presents one that holds the route's right. Without any the daemon
 * listens on loopback only, and the one stranger who can reach it is a page in the operator's browser, so
 * that is what is refused, unless cors-origins names its origin. */
#pragma once

#include "api/server/request.h"
#include "api/server/tokens.h"

/* Every request passes here once its route has been looked up, and before any handler or cache sees it. */
bool guard_admit(const Tokens *tokens, const Request *request, GError **error);
