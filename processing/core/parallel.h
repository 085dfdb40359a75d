#pragma once

#include <cstddef>
#include <functional>

namespace fccd {

/// The cores that this process may use.
[[nodiscard]] std::size_t usable_cores();

/// Calls `work` once with each number below `count`, from this thread and up to `threads` - 1 others. After
/// the first exception no further call starts, and it is thrown here.
void for_each_parallel(std::size_t count, std::size_t threads, const std::function<void(std::size_t)>& work);

}  // namespace fccd
