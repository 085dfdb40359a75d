#pragma once

#include <QObject>
#include <array>
#include <optional>

#include "gui/monitor.h"
#include "processing/fastccd/calibration.h"

namespace fccd::gui {

enum class View : std::uint8_t { raw, subtracted, thresholded, sum, dark, noise, threshold };

inline constexpr auto view_names = std::to_array<std::string_view>(
    {"Raw", "Dark-subtracted", "Thresholded", "Running sum", "Dark", "Noise", "Threshold"});

/// Makes each view from a station's latest frame and its dark, by the rules that the run file is made by.
class CameraImages : public QObject {
public:
    explicit CameraImages(Monitor& monitor);

    /// Why there is no such view at present. Empty if there is.
    [[nodiscard]] QString obstacle(View view) const;
    /// Empty if there is an obstacle.
    [[nodiscard]] std::shared_ptr<const Image> image(View view);

    /// While the chosen view has an obstacle, the nearest that has none stands in.
    void choose(View view);
    [[nodiscard]] View shown() const;
    /// Null before the first.
    [[nodiscard]] const Snapshot* frame() const { return frame_.get(); }
    [[nodiscard]] double frame_index() const { return frame_index_; }

    /// `listener` hears of each new frame, dark, sum or choice.
    void subscribe(std::function<void()> listener) { listeners_.push_back(std::move(listener)); }

private:
    void take_dark();
    void changed(std::initializer_list<View> views);
    [[nodiscard]] bool has_words() const { return frame_ && !frame_->image.words.empty(); }
    [[nodiscard]] bool dark_fits() const;
    [[nodiscard]] bool stored_as(const char* storage) const;
    [[nodiscard]] std::shared_ptr<const Image> make(View view);
    [[nodiscard]] Image subtracted(const Calibration& calibration) const;
    [[nodiscard]] Image thresholded(const Calibration& calibration) const;

    Monitor& monitor_;
    View chosen_;
    std::shared_ptr<const Snapshot> frame_;
    double frame_index_ = 0;
    std::optional<Dark> dark_;
    std::optional<Calibration> calibration_;
    std::array<std::shared_ptr<const Image>, view_names.size()> made_;
    std::vector<std::function<void()>> listeners_;
};

}  // namespace fccd::gui
