/* The one table of routes. A test holds openapi.yaml to it. It never changes, so any thread may read it. */
#pragma once

#include "api/server/request.h"
#include "api/server/tokens.h"

typedef struct {
    const char *method;
    const char *path; /* with at most one of {dataset}, {model} and {id} */
    const Endpoint *endpoint;
    Right needs; /* whatever the parameters: a dry run needs what the real call does */
} Route;

extern const Route routes[];
extern const size_t route_count;

/* Sets the request's route, and its name or id. HEAD finds the route of GET. */
bool routes_match(Request *request, const char *method, GError **error);
/* For a name that comes from elsewhere than the path. */
bool routes_check_name(const char *name, GError **error);
/* The methods that this target takes, as the value of an Allow header. */
char *routes_allowed(const char *target);
