#include "processing/core/parallel.h"

#include <sched.h>
#include <sys/resource.h>

namespace fccd {

std::size_t usable_cores() {
    cpu_set_t cores{};
    return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<std::size_t>(CPU_COUNT(&cores))
                                                             : 1;
}

void give_way_to_storage() {
    constexpr int niceness = 10;
    ::setpriority(PRIO_PROCESS, 0, niceness);
}

}  // namespace fccd
