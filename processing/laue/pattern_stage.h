#pragma once

#include "processing/core/stage.h"
#include "processing/laue/geometry_file.h"
#include "processing/laue/indexer.h"
#include "processing/laue/maps.h"
#include "processing/laue/peak_search.h"
#include "processing/laue/scan_layout.h"

namespace fccd::laue {

/// From an image, or a list of peaks, to the peaks of a pattern and its detector.
class PeakReader {
public:
    /// Throws InputError for a bad geometry or setting.
    explicit PeakReader(const Settings& settings) : setup_{settings}, images_{settings}, search_{settings} {}

    /// Reads the pattern's file and frame, and sets its status to one of a pattern without grains. Without
    /// `needs_geometry` the detector is left out if none was given. Throws InputError.
    void read(Pattern& pattern, bool needs_geometry = true);
    /// The same from the image that `pack` has put behind a pattern.
    void unpack(std::span<const std::byte> bytes, Pattern& pattern);
    static void pack(const DetectorImage& image, Buffer& bytes);

    [[nodiscard]] const Setup& setup() const { return setup_; }
    /// Of the last pattern. Empty for a list of peaks.
    [[nodiscard]] const std::optional<PeakSearch::Result>& search() const { return last_search_; }
    [[nodiscard]] const Exposure& exposure() const { return image_; }

private:
    void read_list(Pattern& pattern, bool needs_geometry);
    void search_image(Pattern& pattern, bool needs_geometry);

    Setup setup_;
    ImageReader images_;
    PeakSearch search_;
    DetectorImage image_;
    std::optional<PeakSearch::Result> last_search_;
    /// A stack stays open for its next frame.
    std::string open_name_;
    std::unique_ptr<ImageFile> open_file_;
};

/// The whole analysis of one scan point. Its item is a packed Pattern that names a file, perhaps with the
/// image behind it, and its result is that Pattern filled in. A bad file is a result too, and no failure.
class PatternStage : public Stage {
public:
    /// Throws InputError for a bad geometry, phase or setting.
    explicit PatternStage(const Settings& settings);

    void process(std::span<std::byte> item, Buffer& result) override;

    [[nodiscard]] const ScanLayout& layout() const { return layout_; }
    [[nodiscard]] ScanDescription description(const Settings& settings) const;

private:
    PeakReader reader_;
    ScanLayout layout_;
    double tilt_degrees_;
    Indexer indexer_;
};

}  // namespace fccd::laue
