#pragma once

#include "core/base/account.h"
#include "service/service.h"

/* Lends requests up to `most` bytes of the memory that jobs are not using. */
MemoryLender service_lender(Service *service, size_t most);
