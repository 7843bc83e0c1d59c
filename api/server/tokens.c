#include "api/server/tokens.h"

#include <string.h>

typedef struct {
    char text[TOKEN_MAX_LENGTH + 1]; /* padded with zeros, so that a comparison never stops at its end */
    Rights rights;
} ValidToken;

struct Tokens {
    ValidToken *valid; /* [count] */
    size_t count;
};

Tokens *tokens_new(void)
{
    return g_rc_box_new0(Tokens);
}

Tokens *tokens_ref(Tokens *tokens)
{
    return g_rc_box_acquire(tokens);
}

static void clear(void *tokens)
{
    g_free(((Tokens *)tokens)->valid);
}

void tokens_unref(Tokens *tokens)
{
    g_rc_box_release_full(tokens, clear);
}

bool tokens_add(Tokens *tokens, const char *text, Rights rights)
{
    size_t length = 0;
    while (g_ascii_isgraph(text[length]))
        length++;
    if (text[length] || length < TOKEN_MIN_LENGTH || length > TOKEN_MAX_LENGTH)
        return false;
    tokens->valid = g_renew(ValidToken, tokens->valid, tokens->count + 1);
    ValidToken *added = &tokens->valid[tokens->count++];
    *added = (ValidToken){.rights = rights};
    memcpy(added->text, text, length);
    return true;
}

size_t tokens_count(const Tokens *tokens, Right right)
{
    size_t count = 0;
    for (size_t t = 0; t < tokens->count; t++)
        count += (tokens->valid[t].rights & right) != 0;
    return count;
}

bool tokens_are_set(const Tokens *tokens)
{
    return tokens->count > 0;
}

Rights tokens_rights(const Tokens *tokens, const char *presented)
{
    size_t length = strlen(presented);
    if (length > TOKEN_MAX_LENGTH)
        return 0;
    Rights rights = 0;
    for (size_t t = 0; t < tokens->count; t++) {
        volatile unsigned char difference = 0;
        for (size_t i = 0; i <= length; i++)
            difference |= presented[i] ^ tokens->valid[t].text[i];
        rights |= tokens->valid[t].rights * (difference == 0);
    }
    return rights;
}
