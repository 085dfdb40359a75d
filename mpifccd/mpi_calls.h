#pragma once

#include <mpi.h>

#include "processing/core/locations.h"
#include "processing/core/module.h"

namespace fccd {

/// MPICH, loaded when it is first called. Loading it can take longer than a small job does on one rank.
struct MpiCalls {
    Module library{locations::mpi_library()};

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares that name
#define FCCD_MPI_CALL(name) decltype(MPI_##name)* name = library.find<decltype(MPI_##name)>("MPI_" #name);
    FCCD_MPI_CALL(Abort)
    FCCD_MPI_CALL(Comm_dup)
    FCCD_MPI_CALL(Comm_rank)
    FCCD_MPI_CALL(Comm_set_errhandler)
    FCCD_MPI_CALL(Comm_size)
    FCCD_MPI_CALL(Error_class)
    FCCD_MPI_CALL(Error_string)
    FCCD_MPI_CALL(Finalize)
    FCCD_MPI_CALL(Get_count_c)
    FCCD_MPI_CALL(Ibcast_c)
    FCCD_MPI_CALL(Improbe)
    FCCD_MPI_CALL(Imrecv_c)
    FCCD_MPI_CALL(Init_thread)
    FCCD_MPI_CALL(Ireduce_c)
    FCCD_MPI_CALL(Isend_c)
    FCCD_MPI_CALL(Test)
#undef FCCD_MPI_CALL
};

inline const MpiCalls& mpi() {
    static const MpiCalls calls;
    return calls;
}

}  // namespace fccd
