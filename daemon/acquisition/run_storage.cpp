#include "daemon/acquisition/run_storage.h"

#include <algorithm>

#include "processing/core/error.h"
#include "processing/core/text.h"

namespace fccd {
namespace fs = std::filesystem;
namespace {

using namespace std::chrono_literals;

/// Half of the second of frames that a kill may cost.
constexpr auto commit_interval = 500ms;
/// Of a live file, for its readers. The pages before that are used again: finding fresh ones, on a full host
/// or a virtual one, can slow the writer until frames are lost.
constexpr std::uint64_t cached_bytes = 1024 * mebibyte;

fs::path numbered(const fs::path& path, std::uint64_t number) {
    return path.parent_path() /
           std::format("{}_{:05}{}", path.stem().string(), number, path.extension().string());
}

bool is_numbered_after(const fs::path& path, const fs::path& candidate) {
    const std::string stem = candidate.stem().string();
    const auto number = parse_number<std::uint64_t>(stem.substr(stem.rfind('_') + 1)).value_or(0);
    return number > 0 && numbered(path, number).filename() == candidate.filename();
}

}  // namespace

std::string timed_name(std::string_view prefix, double timestamp, std::string_view suffix) {
    std::string time = format_time(timestamp);
    std::erase(time, ':');
    return std::format("{}_{}_{:03}{}", prefix, time, static_cast<std::uint64_t>(1000 * timestamp) % 1000,
                       suffix);
}

std::vector<fs::path> StorageOptions::check_names() const {
    std::vector<fs::path> taken;
    std::error_code ignored;
    if (roll_frames == 0 && roll_bytes == 0) {
        OutputFile::check_name(path, overwrite);
        return fs::exists(path, ignored) ? std::vector{path} : taken;
    }
    OutputFile::check_name(numbered(path, 1), overwrite);
    for (const auto& entry : fs::directory_iterator{path.parent_path() / ".", ignored}) {
        if (is_numbered_after(path, entry.path())) {
            taken.push_back(path.parent_path() / entry.path().filename());
            OutputFile::check_name(taken.back(), overwrite);
        }
    }
    return taken;
}

RunStorage::RunStorage(StorageOptions options, RunDescription description, Books books)
    : options_{std::move(options)},
      description_{std::move(description)},
      books_{std::move(books)},
      older_files_{options_.check_names()},
      pipeline_{options_.queue_bytes} {
    open_next();
}

fs::path RunStorage::next_path() const {
    const bool rolls = options_.roll_frames > 0 || options_.roll_bytes > 0;
    return rolls ? numbered(options_.path, files_.size() + 1) : options_.path;
}

void RunStorage::open_next() {
    auto output = std::make_unique<OutputFile>(next_path(), options_.overwrite);
    auto file = std::make_unique<RunFile>(*output, pipeline_, description_);
    if (!output->replaces_another()) {
        output->publish();
    }
    output_ = std::move(output);
    file_ = std::move(file);
    files_.push_back(output_->path());
    bytes_in_file_ = 0;
    uncached_bytes_ = 0;
    next_commit_ = std::chrono::steady_clock::now() + commit_interval;
}

void RunStorage::append(const FrameForms& forms) {
    const ReducedFrame& frame = forms[description_.storage];
    if ((options_.roll_frames > 0 && file_->totals().frames_expected >= options_.roll_frames) ||
        (options_.roll_bytes > 0 && bytes_in_file_ >= options_.roll_bytes)) {
        close_current({books_(), true, "continues in " + next_path().filename().string()});
        open_next();
    }
    file_->append(frame);
    ++frames_;
    bytes_in_file_ += frame.size_bytes();
    if (options_.live && frame.status == FrameStatus::whole) {
        output_->publish();
    }
}

void RunStorage::commit_if_due() {
    const auto now = std::chrono::steady_clock::now();
    if (now < next_commit_) {
        return;
    }
    next_commit_ = now + commit_interval;
    if (!output_->in_place()) {
        throw Error{"{} was deleted or moved during the run", output_->path().string()};
    }
    file_->commit({books_()});
    pipeline_.submit([this, frames = frames_] { flushed_frames_ = frames; });
    sync_in_background();
}

/// Keeps little unwritten data in the kernel, so that neither a write nor the close has long to wait.
void RunStorage::sync_in_background() {
    if (sync_.valid() && sync_.wait_for(0s) == std::future_status::ready) {
        sync_.get();
    }
    if (!sync_.valid()) {
        const std::uint64_t begin = uncached_bytes_;
        uncached_bytes_ = options_.live ? std::max(output_->size_bytes(), cached_bytes) - cached_bytes : 0;
        sync_ = std::async(std::launch::async, [output = output_.get(), begin, end = uncached_bytes_] {
            output->sync();
            output->uncache(begin, end);
        });
    }
}

void RunStorage::close_current(const RunState& state) {
    const std::unique_ptr<RunFile> file = std::move(file_);
    file->close(state);
    flushed_frames_ = frames_;
    if (sync_.valid()) {
        sync_.get();
    }
    size_bytes_ += output_->size_bytes();
    if (!output_->in_place()) {
        files_.back() = output_->rescue();
        return;
    }
    output_->finish();
}

void RunStorage::close(bool complete, const std::string& reason) {
    if (file_) {
        close_current({books_(), complete, reason});
    }
    // Left in place, the rest of an older, longer series would pass for the rest of this one.
    for (const fs::path& older : older_files_) {
        if (std::error_code ignored; complete && !std::ranges::contains(files_, older)) {
            fs::remove(older, ignored);
        }
    }
}

void RunStorage::discard() {
    if (file_) {
        file_.reset();
        output_->discard();
        files_.pop_back();
    }
}

}  // namespace fccd
