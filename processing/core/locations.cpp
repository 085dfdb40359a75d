#include "processing/core/locations.h"

#include "processing/core/module.h"

namespace fccd::locations {
namespace {

std::filesystem::path find(const char* folder, const std::filesystem::path& as_built) {
    const std::filesystem::path own = library_folder().parent_path() / folder / as_built.filename();
    std::error_code absent;
    return std::filesystem::exists(own, absent) ? own : as_built;
}

}  // namespace

std::filesystem::path mpi_library() {
    return find("lib", FCCD_MPI_LIBRARY);
}

std::filesystem::path mpiexec() {
    return find("bin", FCCD_MPIEXEC);
}

std::filesystem::path epics_definitions() {
    return find("epics/dbd", FCCD_EPICS_DBD);
}

}  // namespace fccd::locations
