#pragma once

#include <set>

#include "processing/core/stage.h"
#include "processing/laue/detector_image.h"
#include "processing/laue/pattern.h"
#include "processing/laue/scan_layout.h"

namespace fccd::laue {

/// Makes an item of each image: of files, of a folder that may still be filling, or of a run being taken.
/// Its reports are a `ScanSource::Report`.
class ScanSource : public Source {
public:
    struct Report {
        /// The points of the whole scan, as far as is known.
        std::uint64_t expected = 0;
    };

    /// Throws InputError if an input is missing. `layout` must outlive the source.
    ScanSource(const Settings& settings, std::span<const std::filesystem::path> inputs,
               const ScanLayout& layout);

    /// For a point of an earlier attempt. Unless it was unreadable, it is not made again.
    void remember(const Pattern& pattern);
    /// Whether images may arrive after the start.
    [[nodiscard]] bool live() const;

    void run(Feed& feed) override;

    /// Whether it got to the end of its input.
    [[nodiscard]] bool finished() const { return finished_; }

private:
    /// A file's name, with its last run of digits taken out.
    struct Series {
        std::string name;
        std::int64_t number;

        [[nodiscard]] static std::optional<Series> of(const std::filesystem::path& path);
    };

    void add_input(const std::filesystem::path& input);
    void choose_numbering(std::span<const std::filesystem::path> files);
    void watch(Feed& feed, const std::filesystem::path& path);
    void submit_file(Feed& feed, const std::filesystem::path& path);
    [[nodiscard]] Point point_of(const std::filesystem::path& path, std::size_t frame, std::size_t frames);
    void submit(Feed& feed, Pattern& pattern, ImageFile* file);
    void report(Feed& feed, std::uint64_t expected) const;

    const ScanLayout& layout_;
    ImageReader images_;
    DetectorImage image_;
    std::vector<std::string> patterns_;
    std::filesystem::path output_;
    std::optional<std::filesystem::path> watched_;
    double idle_seconds_;
    std::vector<std::filesystem::path> files_;

    /// Files are placed by their numbers if they form one series, so that a lost one shifts no other.
    std::optional<std::string> series_;
    std::optional<std::int64_t> first_number_;
    std::optional<std::int64_t> first_remembered_;
    std::size_t frames_per_file_ = 0;
    std::int64_t next_index_ = 0;
    std::size_t placed_ = 0;
    std::set<std::pair<std::string, std::uint64_t>> done_;
    bool finished_ = false;
};

}  // namespace fccd::laue
