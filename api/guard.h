/* Who may call. With a token, whoever presents it. Without one the daemon listens on loopback only, and the
 * one stranger who can reach it is a page in the operator's browser, so that is what is refused,
 * unless cors-origins names its origin. */
#pragma once

#include "api/request.h"

#define TOKEN_MIN_LENGTH 16
#define TOKEN_MAX_LENGTH 1024

typedef struct {
    char token[TOKEN_MAX_LENGTH + 1]; /* padded with zeros; empty for none */
} Guard;

/* `token` may be NULL. */
void guard_set_token(Guard *guard, const char *token);
bool guard_admit(const Guard *guard, const Request *request, GError **error);
