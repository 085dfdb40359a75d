#include "processing/features/batch_source.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "processing/core/packing.h"
#include "processing/features/image_finder.h"

namespace fccd::features {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t largest_batch = 4096;

std::uint64_t hash_of(std::string_view name, std::uint64_t frame) {
    return std::hash<std::string_view>{}(name) + frame;
}

/// Returns the size of the file, or makes the entry an unreadable one.
std::size_t prefetch(Entry& entry) {
    const int file = ::open(entry.name.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status{};
    if (file < 0 || ::fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) {
        entry.form = Entry::Form::unreadable;
        entry.text = file < 0 ? errno_text() : "it is not a file";
    } else {
        ::posix_fadvise(file, 0, 0, POSIX_FADV_WILLNEED);
    }
    if (file >= 0) {
        ::close(file);
    }
    return static_cast<std::size_t>(status.st_size);
}

}  // namespace

BatchSource::BatchSource(std::vector<std::filesystem::path> inputs, const Pace& pace)
    : inputs_{std::move(inputs)}, pace_{pace} {
    std::ranges::for_each(inputs_, check_input);
}

void BatchSource::leave_out(const Record& record) {
    done_.push_back(hash_of(record.name, record.frame));
}

bool BatchSource::is_done(const Entry& entry) {
    const auto same = std::ranges::equal_range(done_, hash_of(entry.name, entry.frame));
    for (auto place = same.begin(); place != same.end(); ++place) {
        if (auto met = met_[place - done_.begin()]; !met) {
            met = true;
            return true;
        }
    }
    return false;
}

void BatchSource::run(Feed& feed) {
    std::ranges::sort(done_);
    met_.resize(done_.size());
    round_start_ = Clock::now();
    finished_ = std::ranges::all_of(inputs_, [&](const std::filesystem::path& input) {
        return find_images(
            input, [this](const Entry& entry) { return !is_done(entry); },
            [&](Entry& entry) {
                add(entry, feed);
                return !feed.stop_requested();
            });
    });
    if (batch_) {
        submit(feed);
    }
}

void BatchSource::add(Entry& entry, Feed& feed) {
    if (!batch_) {
        batch_ = feed.acquire();
    }
    bytes_in_batch_ += entry.form == Entry::Form::file ? prefetch(entry) : 0;
    packing::pack(entry, *batch_);
    // Members travel in the batch itself, and longer messages than this would only leave the cache.
    if (++entries_in_batch_ >= batch_size_ || bytes_in_batch_ + 8 * batch_->size() >= pace_.batch_bytes) {
        submit(feed);
    }
}

/// Once every slot has been round, the rate is that of the ranks, and the batches are sized by it.
void BatchSource::submit(Feed& feed) {
    feed.submit(std::move(batch_));
    entries_in_round_ += std::exchange(entries_in_batch_, 0);
    bytes_in_batch_ = 0;
    if (++batches_ % pace_.slots == 0) {
        const auto now = Clock::now();
        const double batch_times = (now - std::exchange(round_start_, now)) / pace_.batch_time;
        const double fitting = static_cast<double>(std::exchange(entries_in_round_, 0)) /
                               (batch_times * static_cast<double>(pace_.ranks));
        batch_size_ = static_cast<std::size_t>(
            std::clamp(fitting, 1.0, static_cast<double>(std::min(2 * batch_size_, largest_batch))));
    }
}

}  // namespace fccd::features
