#include "processing/core/module.h"

#include <dlfcn.h>

#include "processing/core/error.h"

namespace fccd {

std::filesystem::path library_folder() {
    static const char landmark = 0;
    Dl_info found{};
    ::dladdr(&landmark, &found);
    return std::filesystem::weakly_canonical(found.dli_fname).parent_path();
}

Module::Module(const std::filesystem::path& file)
    : handle_{::dlopen(file.c_str(), RTLD_NOW | RTLD_NODELETE)} {
    if (handle_ == nullptr) {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps it for each thread
        throw Error{"{} cannot be loaded: {}", file.string(), ::dlerror()};
    }
}

void* Module::address_of(const char* name) const {
    return ::dlsym(handle_, name);
}

}  // namespace fccd
