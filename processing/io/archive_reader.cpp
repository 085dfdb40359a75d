#include "processing/io/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>

#include "processing/core/error.h"
#include "processing/core/module.h"
#include "processing/core/text.h"

namespace fccd {
namespace {

/// Loaded only when it is needed, as it brings libraries that would slow the start of every command.
const Module& library() {
    static const Module loaded{"libarchive.so.13"};
    return loaded;
}

}  // namespace

#define LIBARCHIVE(name) library().find<decltype(archive_##name)>("archive_" #name)

ArchiveReader::ArchiveReader(std::filesystem::path path)
    : path_{std::move(path)}, archive_{LIBARCHIVE(read_new)(), LIBARCHIVE(read_free)} {
    constexpr std::size_t block_bytes = 1 << 18;
    for (auto* const support : {LIBARCHIVE(read_support_format_tar), LIBARCHIVE(read_support_filter_gzip),
                                LIBARCHIVE(read_support_filter_bzip2), LIBARCHIVE(read_support_filter_xz),
                                LIBARCHIVE(read_support_filter_zstd)}) {
        support(archive_.get());
    }
    if (LIBARCHIVE(read_open_filename)(archive_.get(), path_.c_str(), block_bytes) != ARCHIVE_OK) {
        fail();
    }
}

bool ArchiveReader::recognises(const std::filesystem::path& path) {
    const std::string name = lower_case(path.native());
    return std::ranges::any_of(std::array{".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst"},
                               [&](const char* ending) { return name.ends_with(ending); });
}

std::optional<ArchiveReader::Member> ArchiveReader::next() {
    static auto* const next_header = LIBARCHIVE(read_next_header);
    static auto* const type_of = LIBARCHIVE(entry_filetype);
    static auto* const name_of = LIBARCHIVE(entry_pathname);
    static auto* const size_of = LIBARCHIVE(entry_size);
    static auto* const original_of = LIBARCHIVE(entry_hardlink);
    for (archive_entry* entry = nullptr;;) {
        const int status = next_header(archive_.get(), &entry);
        if (status == ARCHIVE_EOF) {
            return std::nullopt;
        }
        if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) || name_of(entry) == nullptr) {
            fail();
        }
        if (type_of(entry) != AE_IFDIR) {
            const std::string_view name = name_of(entry);
            return Member{std::string{name.substr(name.starts_with("./") ? 2 : 0)},
                          static_cast<std::uint64_t>(size_of(entry)),
                          type_of(entry) != AE_IFREG || original_of(entry) != nullptr};
        }
    }
}

void ArchiveReader::read(const Member& member, std::string& contents) {
    static auto* const read_data = LIBARCHIVE(read_data);
    contents.resize(member.size_bytes);
    if (read_data(archive_.get(), contents.data(), contents.size()) != std::ssize(contents)) {
        fail();
    }
}

void ArchiveReader::fail() const {
    const char* const reason = LIBARCHIVE(error_string)(archive_.get());
    throw InputError{"{} is not a tar archive, or is damaged or cut short ({})", path_.string(),
                     reason != nullptr ? reason : "it ends too soon"};
}

}  // namespace fccd
