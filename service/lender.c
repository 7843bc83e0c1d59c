#include "service/lender.h"

#include "service/state.h"

MemoryLender service_lender(Service *service, size_t most)
{
    return (MemoryLender){workers_lend, workers_repay, service->workers, most};
}
