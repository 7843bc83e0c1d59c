/* The one table of routes. A test holds openapi.yaml to it. */
#pragma once

#include "api/request.h"

typedef struct {
    const char *method;
    const char *path; /* with at most one of {dataset}, {model} and {id} */
    const Endpoint *endpoint;
    bool open; /* reveals nothing of the user's, so anyone may call it */
} Route;

extern const Route routes[];
extern const size_t route_count;

/* Sets the request's route, and its name or id. HEAD finds the route of GET. */
bool routes_match(Request *request, const char *method, GError **error);
/* For a name that comes from elsewhere than the path. */
bool routes_check_name(const char *name, GError **error);
/* The methods that this target takes, as the value of an Allow header. */
char *routes_allowed(const char *target);
