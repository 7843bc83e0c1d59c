/* The tokens that are valid, and what each allows. A set is filled once, and then only read. */
#pragma once

#include "core/base/error.h"

#define TOKEN_MIN_LENGTH 16
#define TOKEN_MAX_LENGTH 1024

/* A route needs one right. A token holds any number, so a new kind of token need not include another. */
typedef enum {
    RIGHT_OPEN = 1 << 0,  /* everyone's: the route reveals nothing of the user's */
    RIGHT_READ = 1 << 1,  /* to see and to compute, leaving nothing behind */
    RIGHT_WRITE = 1 << 2, /* to change what is stored, to start or stop jobs, and to copy the database */
    RIGHT_WORK = 1 << 3,  /* to take parts of jobs, and so to see their data and make their models */
} Right;
typedef unsigned Rights;

typedef struct Tokens Tokens;

Tokens *tokens_new(void);
Tokens *tokens_ref(Tokens *tokens);
void tokens_unref(Tokens *tokens);

/* False, with nothing added, if the text cannot be a token. */
bool tokens_add(Tokens *tokens, const char *text, Rights rights);
/* How many of them hold this right. */
size_t tokens_count(const Tokens *tokens, Right right);
bool tokens_are_set(const Tokens *tokens);
/* 0 if it is none of them. The time taken depends on their number and on the length of `presented` alone. */
Rights tokens_rights(const Tokens *tokens, const char *presented);
