#include "processing/laue/scan_sink.h"

#include <algorithm>

#include "processing/core/log.h"
#include "processing/laue/scan_source.h"

namespace fccd::laue {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds flush_interval{500};
constexpr std::size_t most_warnings = 10;

/// Settings that change no result, or whose files are compared by their content.
constexpr auto free_settings = std::to_array<std::string_view>(
    {"out", "overwrite", "resume", "watch", "idle", "pattern", "lauetools", "ranks", "rank_timeout",
     "fit_threads", "prefix", "epics_interface", "access_file", "det", "phase", "positions"});

fs::path beside(const fs::path& output, std::string_view ending) {
    return output.parent_path() / (output.stem() += ending);
}

/// The first setting in which they differ, or nothing.
std::string_view difference(const ScanDescription& before, const ScanDescription& now) {
    if (before.geometry != now.geometry) {
        return "det";
    }
    if (!std::ranges::equal(before.phases, now.phases, {}, &Phase::definition, &Phase::definition)) {
        return "phase";
    }
    for (const auto& [name, value] : now.parameters) {
        const auto old = before.parameters.find(name);
        if (!std::ranges::contains(free_settings, name) && old != before.parameters.end() &&
            old->second != value) {
            return name;
        }
    }
    return {};
}

}  // namespace

std::uint64_t Tally::done() const {
    return std::ranges::fold_left(points, std::uint64_t{0}, std::plus{});
}

ScanSink::ScanSink(const Settings& settings, const ScanDescription& description, Observer observer)
    : overwrite_{settings.flag("overwrite") || (settings.flag("resume") && fs::exists(settings.text("out")))},
      output_{settings.required("out"), overwrite_},
      table_{beside(output_.path(), ".csv"), overwrite_},
      pictures_{beside(output_.path(), "_maps")},

      maps_{description},
      writer_{output_, description},
      observer_{std::move(observer)} {
    if (output_.path().extension() == ".csv") {
        throw InputError{
            "--out names the HDF5 file, and the CSV file is written beside it. Give a name such as scan.h5"};
    }
    refuse_same_file(beside(output_.path(), ".csv"), settings.text("positions"));
    const fs::path text_folder = settings.text("lauetools");
    for (const fs::path& folder : {pictures_, text_folder}) {
        if (!overwrite_ && fs::exists(folder) && !fs::is_empty(folder)) {
            throw InputError{"{} exists already. Choose another name, or add --overwrite", folder.string()};
        }
    }
    if (!text_folder.empty()) {
        lauetools_.emplace(text_folder, overwrite_);
    }
    if (settings.flag("resume") && output_.replaces_another()) {
        take_over(output_.path());
    }
}

void ScanSink::take_over(const fs::path& path) {
    const ResultReader earlier{path};
    if (const std::string_view name = difference(earlier.description(), maps_.description()); !name.empty()) {
        throw InputError{
            "{} was made with another {}, so it cannot be resumed. Give the same settings, or start again "
            "with --overwrite",
            path.string(), name};
    }
    earlier.read(0, earlier.points(), true, [&](const Pattern& pattern) {
        if (pattern.point.status != Status::unreadable) {
            keep(pattern);
            ++tally_.resumed;
        }
    });
}

void ScanSink::keep(const Pattern& pattern) {
    const std::vector<Phase>& phases = maps_.description().phases;
    writer_.append(pattern);
    table_.append(pattern, phases);
    maps_.add(pattern.point, pattern.grains);
    if (lauetools_ && pattern.point.status != Status::unreadable) {
        lauetools_->write(pattern, phases);
    }
    ++tally_.points.at(static_cast<std::size_t>(pattern.point.status));
    tally_.grains += pattern.grains.size();
    tally_.suspect_grains += pattern.grains.size() - std::ranges::count(pattern.grains, 0U, &Grain::doubts);
    tally_.unplaced += std::isnan(pattern.point.x) ? 1 : 0;
}

void ScanSink::publish() {
    if (!std::exchange(published_, true)) {
        writer_.flush(expected_);
        if (tally_.resumed > 0) {
            output_.sync();  // the only other copy of those points is about to go
        }
        output_.publish();
    }
}

void ScanSink::consume(std::span<const std::byte> result) {
    const Pattern pattern = Pattern::unpack(result);
    keep(pattern);
    tally_.expected = expected_;
    tally_.analysis_seconds += pattern.point.seconds;
    if (pattern.point.status != Status::unreadable) {
        publish();
    } else if (first_fault_.empty()) {
        first_fault_ = pattern.note;
    }
    if (!pattern.note.empty() && tally_.expected != 1 && ++warnings_ <= most_warnings) {
        log::warning("{}{}", pattern.note,
                     warnings_ == most_warnings ? ". Further notes are only in the results" : "");
    }
    observer_(pattern, tally_);
    idle();
}

void ScanSink::idle() {
    if (const auto now = std::chrono::steady_clock::now(); now - flushed_ >= flush_interval) {
        writer_.flush(expected_);
        flushed_ = now;
    }
}

void ScanSink::report(std::span<const std::byte> status) {
    expected_ = from_bytes<ScanSource::Report>(status).expected;
}

void ScanSink::finish(bool complete) {
    if (!published_ && !first_fault_.empty() && tally_.resumed == 0) {
        throw InputError{"{}{}", tally_.done() > 1 ? "none of the inputs could be used. " : "", first_fault_};
    }
    tally_.expected = expected_;
    writer_.finish(maps_, tally_.expected, complete);
    output_.finish();
    table_.finish();
    outputs_ = {output_.path(), beside(output_.path(), ".csv")};
    if (maps_.grid().cells() > 1) {
        write_map_pictures(maps_, pictures_);
        outputs_.push_back(pictures_);
    }
}

}  // namespace fccd::laue
