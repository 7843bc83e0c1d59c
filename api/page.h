/* The web page, which `/` gives to browsers. */
#pragma once

#include "api/server/request.h"

bool page_is_wanted(const Request *request);
bool page_reply(Request *request);
