#pragma once

#include <filesystem>

namespace fccd {

/// The folder of fccd's own library. Its other parts are found from there, wherever it was installed.
[[nodiscard]] std::filesystem::path library_folder();

/// A shared library that is loaded on demand, and stays until the process ends.
class Module {
public:
    /// Throws Error, with the loader's reason.
    explicit Module(const std::filesystem::path& file);

    /// Null if it has no such symbol.
    template <typename T>
    [[nodiscard]] T* find(const char* name) const {
        return reinterpret_cast<T*>(address_of(name));
    }

private:
    [[nodiscard]] void* address_of(const char* name) const;

    void* handle_;
};

}  // namespace fccd
