#pragma once

#include <filesystem>

/// Where the parts that fccd loads or starts are. Those of its own prefix come first, and then those that it
/// was built with, so that an installed copy needs nothing of the checkout.
namespace fccd::locations {

[[nodiscard]] std::filesystem::path mpi_library();
[[nodiscard]] std::filesystem::path mpiexec();
[[nodiscard]] std::filesystem::path epics_definitions();

}  // namespace fccd::locations
