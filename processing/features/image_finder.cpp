#include "processing/features/image_finder.h"

#include <dirent.h>

#include <algorithm>
#include <fstream>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/fastccd/run_reader.h"
#include "processing/features/image_loader.h"
#include "processing/io/archive_reader.h"
#include "processing/io/tiff_reader.h"

namespace fccd::features {
namespace {

namespace fs = std::filesystem;
using Form = Entry::Form;

bool has_ending(const fs::path& path, std::initializer_list<std::string_view> endings) {
    return std::ranges::contains(endings, lower_case(path.extension().native()));
}

bool is_list(const fs::path& path) {
    return has_ending(path, {".txt", ".lst", ".list"});
}

bool is_run(const fs::path& path) {
    return has_ending(path, {".h5", ".hdf5", ".hdf", ".nxs"});
}

/// As are the "._" files that macOS puts beside each image.
bool is_hidden(std::string_view name) {
    return name.substr(name.rfind('/') + 1).starts_with('.');
}

/// The images and the folders in one folder, which may hold millions, by name with numbers as numbers.
class Listing {
public:
    explicit Listing(const std::string& folder) {
        const std::unique_ptr<DIR, int (*)(DIR*)> open{::opendir(folder.c_str()), ::closedir};
        // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is this thread's own
        const auto next = [&] { return errno = 0, ::readdir(open.get()); };
        for (const dirent* entry = nullptr; open && (entry = next()) != nullptr;) {
            const std::string_view name = entry->d_name;
            std::error_code ignored;
            const bool is_folder = entry->d_type == DT_UNKNOWN
                                       ? fs::is_directory(fs::symlink_status(folder + entry->d_name, ignored))
                                       : entry->d_type == DT_DIR;
            if (!is_hidden(name) && (is_folder || has_image_name(name))) {
                starts_.push_back(static_cast<std::uint32_t>(text_.size()));
                text_.append(name).append(is_folder ? "/" : "").push_back('\0');
            }
        }
        if (errno != 0) {
            throw InputError{"the folder cannot be read: {}", errno_text()};
        }
        std::ranges::sort(starts_, [this](auto a, auto b) { return ::strverscmp(&text_[a], &text_[b]) < 0; });
    }

    [[nodiscard]] std::size_t size() const { return starts_.size(); }
    /// A folder's name ends in a slash.
    [[nodiscard]] const char* operator[](std::size_t i) const { return &text_[starts_[i]]; }

private:
    std::string text_;
    std::vector<std::uint32_t> starts_;
};

// A folder holds folders, and a list anything but lists.
// NOLINTBEGIN(misc-no-recursion)
class Finder {
public:
    Finder(const Wanted& wanted, const Visit& visit) : wanted_{wanted}, visit_{visit} {}

    [[nodiscard]] bool going() const { return going_; }

    void take(const fs::path& input, bool listed) {
        try {
            if (std::error_code ignored;
                !(listed && has_image_name(input.native())) && fs::is_directory(input, ignored)) {
                take_folder((input / "").string());
            } else if (ArchiveReader::recognises(input)) {
                take_archive(input);
            } else if (is_run(input)) {
                take_frames(Form::frame, input, RunReader{input}.frames());
            } else if (!listed && has_tiff_name(input.native())) {
                take_frames(Form::page, input, TiffReader{input}.pages());
            } else {
                offer({.name = input});
            }
        } catch (const InputError& error) {
            offer({.form = Form::unreadable, .name = input, .text = error.what()});
        }
    }

    void take_list(const fs::path& list) {
        std::ifstream file{list, std::ios::binary};
        for (std::string line; going_ && std::getline(file, line);) {
            if (line.contains('\0')) {
                throw InputError{"{} is not plain text. If it is in UTF-16, save it as UTF-8", list.string()};
            }
            constexpr std::string_view mark = "\xEF\xBB\xBF";
            for (const std::string_view part :
                 split(line.erase(0, line.starts_with(mark) ? mark.size() : 0), "\r")) {
                take_listed(list.parent_path(), trim(part));
            }
        }
        if (going_ && !file.eof()) {
            throw InputError{"cannot read {}: {}", list.string(), errno_text()};
        }
    }

private:
    void offer(Entry entry) { going_ = !wanted_(entry) || visit_(entry); }

    void take_listed(const fs::path& folder, std::string_view line) {
        const bool quoted = line.size() > 1 && line.front() == '"' && line.back() == '"';
        if (going_ && !line.empty() && !line.starts_with('#')) {
            take(folder / (quoted ? line.substr(1, line.size() - 2) : line), /*listed=*/true);
        }
    }

    void take_folder(const std::string& folder) {
        const Listing listing{folder};
        for (std::size_t i = 0; i < listing.size() && going_; ++i) {
            std::string name = folder + listing[i];
            name.ends_with('/') ? take(name, /*listed=*/true) : offer({.name = std::move(name)});
        }
    }

    void take_frames(Form form, const fs::path& file, std::uint64_t count) {
        for (std::uint64_t frame = 0; frame < count && going_; ++frame) {
            offer({form, file, frame});
        }
    }

    void take_archive(const fs::path& file) {
        ArchiveReader archive{file};
        Entry entry;
        for (auto member = archive.next(); member && going_;
             member = going_ ? archive.next() : std::nullopt) {
            entry.name = std::format("{}/{}", file.native(), member->name);
            if (is_hidden(member->name) || !has_image_name(member->name) || !wanted_(entry)) {
                continue;
            }
            entry.form =
                member->is_link || member->size_bytes > most_file_bytes ? Form::unreadable : Form::member;
            if (entry.form == Form::member) {
                archive.read(*member, entry.text);
            } else {
                entry.text = member->is_link
                                 ? "it is a link. Pack the archive with --dereference --hard-dereference"
                                 : "it is over 1 GiB. Take it out of the archive";
            }
            going_ = visit_(entry);
        }
    }

    const Wanted& wanted_;
    const Visit& visit_;
    bool going_ = true;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

void check_input(const fs::path& input) {
    std::error_code error;
    const fs::file_status status = fs::status(input, error);
    if (error) {
        throw InputError{"cannot read {}: {}", input.string(), error.message()};
    }
    if (fs::is_directory(status)) {
        return;
    }
    if (is_run(input)) {
        std::ignore = RunReader{input};
    } else if (!is_list(input) && !has_image_name(input.native()) && !ArchiveReader::recognises(input)) {
        throw InputError{
            "{} is not a folder, an image (.tif, .png, .jpg), a list (.txt), a tar archive or a run (.h5)",
            input.string()};
    }
}

bool find_images(const fs::path& input, const Wanted& wanted, const Visit& visit) {
    Finder finder{wanted, visit};
    is_list(input) ? finder.take_list(input) : finder.take(input, /*listed=*/false);
    return finder.going();
}

}  // namespace fccd::features
