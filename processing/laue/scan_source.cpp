#include "processing/laue/scan_source.h"

#include <algorithm>
#include <thread>

#include "processing/core/log.h"
#include "processing/core/text.h"
#include "processing/io/folder_watch.h"
#include "processing/io/output_file.h"
#include "processing/laue/pattern_stage.h"

namespace fccd::laue {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view image_patterns = "*.tif,*.tiff,*.mccd,*.spe,*.h5,*.hdf5,*.nxs";
constexpr auto poll_interval = 100ms;

std::vector<std::string> list_of(std::string_view patterns) {
    const std::vector<std::string_view> pieces = split(patterns, ", ");
    return {pieces.begin(), pieces.end()};
}

fs::path full_name(const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path).parent_path()) / path.filename();
}

}  // namespace

std::optional<ScanSource::Series> ScanSource::Series::of(const fs::path& path) {
    constexpr std::string_view digits = "0123456789";
    constexpr std::size_t most_digits = 12;
    std::string name = path.stem();
    const std::size_t last = name.find_last_of(digits);
    if (last == std::string::npos) {
        return std::nullopt;
    }
    const std::size_t first = name.find_last_not_of(digits, last) + 1;
    const std::string number = name.substr(first, last + 1 - first);
    if (number.size() > most_digits) {
        return std::nullopt;
    }
    return Series{path.parent_path() / (name.replace(first, number.size(), "#") + path.extension().string()),
                  std::stoll(number)};
}

ScanSource::ScanSource(const Settings& settings, std::span<const fs::path> inputs, const ScanLayout& layout)
    : layout_{layout},
      images_{settings},
      patterns_{list_of(settings.text("pattern"))},
      output_{full_name(settings.required("out"))},
      idle_seconds_{settings.real("idle")} {
    if (settings.integer("first_image") >= 0) {
        first_number_ = settings.integer("first_image");
    }
    if (!settings.flag("watch")) {
        std::ranges::for_each(inputs, [&](const fs::path& input) { add_input(input); });
    } else if (inputs.size() == 1 && fs::is_directory(inputs.front())) {
        watched_ = fs::canonical(inputs.front());
    } else {
        throw InputError{"--watch needs one folder that exists, not {}. A run file is followed without it",
                         inputs.back().string()};
    }
}

void ScanSource::add_input(const fs::path& input) {
    if (!fs::is_directory(input)) {
        if (!fs::exists(input)) {
            throw InputError{"there is no file or folder {}", input.string()};
        }
        refuse_same_file(output_, input);
        files_.push_back(full_name(input));
        return;
    }
    for (const std::string_view usual :
         {image_patterns, std::string_view{"*.cor"}, std::string_view{"*.dat"}}) {
        std::vector<fs::path> found =
            list_files(fs::canonical(input), patterns_.empty() ? list_of(usual) : patterns_);
        std::erase(found, output_);
        files_.insert(files_.end(), found.begin(), found.end());
        if (!found.empty()) {
            return;
        }
    }
    throw InputError{
        "{} holds no images and no lists of peaks. Name them with --pattern, or wait for them with --watch",
        input.string()};
}

void ScanSource::remember(const Pattern& pattern) {
    if (const auto series = Series::of(pattern.file)) {
        first_remembered_ = std::min(first_remembered_.value_or(series->number), series->number);
    }
    if (pattern.point.status != Status::unreadable) {
        done_.emplace(pattern.file, pattern.point.frame);
    }
}

bool ScanSource::live() const {
    return watched_ || OutputFile::is_being_written(files_.back());
}

void ScanSource::choose_numbering(std::span<const fs::path> files) {
    // A few strangers, such as a dark or a mask, do not break a series. They get no place in the scan.
    std::map<std::string, std::vector<std::int64_t>> all;
    for (const fs::path& file : files) {
        if (const auto series = Series::of(file)) {
            all[series->name].push_back(series->number);
        }
    }
    const auto longest =
        std::ranges::max_element(all, {}, [](const auto& each) { return each.second.size(); });
    if (!layout_.grid() || longest == all.end() || 2 * longest->second.size() <= files.size()) {
        return;
    }
    series_ = longest->first;
    first_number_ = first_number_.value_or(first_remembered_.value_or(std::ranges::min(longest->second)));
    log::info("the scan starts at number {} of {}", *first_number_, *series_);
}

Point ScanSource::point_of(const fs::path& path, std::size_t frame, std::size_t frames) {
    const auto series = Series::of(path);
    Point point{.index = next_index_++, .frame = frame};
    if (series_ && !(series && series->name == series_)) {
        return {.number = -1, .index = -1, .frame = frame};
    }
    frames_per_file_ = frame == 0 ? std::max(frames_per_file_, frames) : frames_per_file_;
    if (series_ && series) {
        point.index =
            (series->number - first_number_.value_or(0)) * static_cast<std::int64_t>(frames_per_file_) +
            static_cast<std::int64_t>(frame);
    }
    point.number = series && frames_per_file_ == 1 && frames == 1 ? series->number : point.index;
    return point;
}

void ScanSource::report(Feed& feed, std::uint64_t expected) const {
    feed.report(bytes_of(Report{layout_.points() > 0 ? layout_.points() : expected}));
}

void ScanSource::submit(Feed& feed, Pattern& pattern, ImageFile* file) {
    placed_ += layout_.position(pattern.point.number, pattern.point.index) ? 1 : 0;
    if (done_.contains({pattern.file, pattern.point.frame})) {
        return;
    }
    Lease item = feed.acquire();
    const bool read_here = file != nullptr && file->exclusive();
    try {
        if (read_here) {
            images_.read(*file, pattern.point.frame, image_);
        }
    } catch (const InputError& error) {
        pattern.note = error.what();
    }
    item->clear();
    pattern.pack(*item);
    if (read_here && pattern.note.empty()) {
        PeakReader::pack(image_, *item);
    }
    feed.submit(std::move(item));
}

void ScanSource::submit_file(Feed& feed, const fs::path& path) {
    std::unique_ptr<ImageFile> file;
    try {
        file = images_.open(path);
    } catch (const std::exception&) {
        file = nullptr;  // the stage meets the same fault, and records it
    }
    for (std::size_t frame = 0; !feed.stop_requested();) {
        const bool growing = file && file->follow();
        const std::size_t frames = file ? file->frames() : 1;
        if (frames > 1) {
            report(feed, growing ? 0 : next_index_ + frames - frame);
        }
        for (; frame < frames && !feed.stop_requested(); ++frame) {
            Pattern pattern{point_of(path, frame, growing ? frames + 1 : frames), path};
            submit(feed, pattern, file.get());
        }
        if (!growing) {
            return;
        }
        std::this_thread::sleep_for(poll_interval);
    }
}

void ScanSource::watch(Feed& feed, const fs::path& path) {
    const auto looks_whole = [&](const fs::path& each) {
        try {
            if (const auto file = images_.open(each); file && file->frames() > 0) {
                file->read(file->frames() - 1, image_);
            }
            return true;
        } catch (const std::exception&) {
            return false;
        }
    };
    FolderWatch::Options options{.patterns = patterns_.empty() ? list_of(image_patterns) : patterns_,
                                 .looks_whole = looks_whole};
    if (idle_seconds_ > 0) {
        options.patience = std::min(options.patience, std::chrono::duration<double>{idle_seconds_});
    }
    FolderWatch folder{path, options};
    log::info("watching {}", path.string());
    while (!feed.stop_requested() && (layout_.points() == 0 || placed_ < layout_.points())) {
        const auto before = FolderWatch::Clock::now();
        std::vector<fs::path> ready = folder.poll(before);
        const auto poll_time = FolderWatch::Clock::now() - before;
        std::vector<fs::path> seen = folder.waiting();
        std::erase(seen, output_);
        std::erase(ready, output_);
        const bool idle =
            idle_seconds_ > 0 && before - folder.last_change() > std::chrono::duration<double>{idle_seconds_};
        if (idle && seen.empty() && ready.empty()) {
            return;
        }
        if (!series_ && !ready.empty()) {
            seen.insert(seen.end(), ready.begin(), ready.end());
            choose_numbering(seen);
        }
        std::ranges::for_each(ready, [&](const fs::path& each) { submit_file(feed, each); });
        // Listing a large folder is slow, and must not take the time of the analysis.
        std::this_thread::sleep_for(std::clamp<FolderWatch::Clock::duration>(
            ready.empty() ? 10 * poll_time : 0ms, poll_interval, 1s));
    }
}

void ScanSource::run(Feed& feed) {
    report(feed, files_.size());
    if (watched_) {
        watch(feed, *watched_);
    }
    choose_numbering(files_);
    for (std::size_t i = 0; i < files_.size() && !feed.stop_requested(); ++i) {
        submit_file(feed, files_[i]);
    }
    // Without a plan or a time limit, an interrupt is the ordinary end of a watch.
    finished_ = !feed.stop_requested() || (watched_ && layout_.points() == 0);
}

}  // namespace fccd::laue
