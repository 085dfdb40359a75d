#include "gui/camera_images.h"

#include <algorithm>
#include <cmath>

#include "daemon/station/view_channels.h"

namespace fccd::gui {

CameraImages::CameraImages(Monitor& monitor)
    : monitor_{monitor}, chosen_{stored_as("sparse") ? View::thresholded : View::subtracted} {
    monitor.watch({"View1:Dark", "View1:Noise", "View1:Sigma", "View1:Multiplier"}, this,
                  [this] { take_dark(); });
    monitor.watch({"View1:UniqueId"}, this, [this] {
        frame_ = monitor_.station().snapshot(view_block);
        frame_index_ = monitor_.number("View1:Frame_RBV");
        changed({View::raw, View::subtracted, View::thresholded});
    });
    monitor.watch({"View1:Sum"}, this, [this] { changed({View::sum}); });
}

void CameraImages::take_dark() {
    const auto noise = monitor_.station().array("View1:Noise");
    std::array<Dark::Range, pixel_word::ranges> ranges;
    for (std::size_t range = 0; range < ranges.size(); ++range) {
        // The parts of a new dark arrive one by one.
        if (const auto mean = monitor_.station().array(dark_channels.at(range));
            mean->values.size() == noise->values.size()) {
            ranges.at(range).mean = mean->values;
        }
    }
    dark_.reset();
    calibration_.reset();
    if (!ranges[0].mean.empty() && Geometry::is_valid(noise->columns, noise->rows)) {
        ranges[0].noise = noise->values;
        calibration_.emplace(
            dark_.emplace(Geometry{noise->columns, noise->rows}, std::move(ranges)),
            monitor_.number("View1:Sigma_RBV"),
            std::array{1, static_cast<std::int32_t>(monitor_.number("View1:MultiplierX4_RBV")),
                       static_cast<std::int32_t>(monitor_.number("View1:MultiplierX8_RBV"))});
    }
    changed({View::subtracted, View::thresholded, View::dark, View::noise, View::threshold});
}

void CameraImages::changed(std::initializer_list<View> views) {
    for (const View view : views) {
        made_.at(static_cast<std::size_t>(view)) = nullptr;
    }
    for (const auto& listener : listeners_) {
        listener();
    }
}

void CameraImages::choose(View view) {
    chosen_ = view;
    changed({});
}

View CameraImages::shown() const {
    for (const View view : {chosen_, View::subtracted, View::thresholded, View::raw, View::dark}) {
        if (obstacle(view).isEmpty()) {
            return view;
        }
    }
    return chosen_;
}

bool CameraImages::stored_as(const char* storage) const {
    return monitor_.has("File1:Storage_RBV") && monitor_.text("File1:Storage_RBV") == storage;
}

bool CameraImages::dark_fits() const {
    return dark_ && frame_ &&
           (!has_words() || (frame_->image.columns == dark_->geometry.columns() &&
                             frame_->image.rows == dark_->geometry.rows()));
}

QString CameraImages::obstacle(View view) const {
    const bool from_file = monitor_.has("File1:Frame");
    const char* const no_dark =
        from_file ? "This file holds no dark." : "This needs a dark of the frame's size. Take darks.";
    if (view >= View::dark) {
        return dark_ ? "" : no_dark;
    }
    if (!frame_) {
        return from_file ? "This file holds no frame."
                         : "No frame has come yet. Take darks, then press Preview or Acquire.";
    }
    if (view == View::sum) {
        return dark_ || from_file ? "" : no_dark;
    }
    if (view != View::raw && !dark_fits()) {
        return no_dark;
    }
    if (has_words() || view == View::thresholded || (view == View::subtracted && stored_as("dense"))) {
        return {};
    }
    return stored_as("dense")
               ? "A dense run keeps no raw frames."
               : "A sparse run keeps only what is over the threshold, except in its raw snapshots.";
}

std::shared_ptr<const Image> CameraImages::image(View view) {
    std::shared_ptr<const Image>& made = made_.at(static_cast<std::size_t>(view));
    if (!obstacle(view).isEmpty()) {
        return std::make_shared<const Image>();
    }
    if (!made) {
        made = make(view);
    }
    return made;
}

std::shared_ptr<const Image> CameraImages::make(View view) {
    if (view == View::sum) {
        return monitor_.station().array("View1:Sum");
    }
    if (view == View::raw) {
        const WordImage& raw = frame_->image;
        auto image = std::make_shared<Image>(raw.columns, raw.rows, std::vector<float>(raw.words.size()));
        std::ranges::transform(raw.words, image->values.begin(), pixel_word::value_of);
        return image;
    }
    if ((view == View::thresholded && stored_as("sparse")) ||
        (view == View::subtracted && stored_as("dense"))) {
        return {frame_, &frame_->values};
    }
    if (!dark_ || !calibration_) {
        return std::make_shared<const Image>();
    }
    if (view == View::subtracted || view == View::thresholded) {
        return std::make_shared<const Image>(view == View::subtracted ? subtracted(*calibration_)
                                                                      : thresholded(*calibration_));
    }
    const Dark::Range& sensitive = dark_->ranges[0];
    Image image{dark_->geometry.columns(), dark_->geometry.rows(),
                view == View::dark ? sensitive.mean : sensitive.noise};
    if (view == View::threshold) {
        image.values = threshold_image(*dark_, monitor_.number("View1:Sigma_RBV"));
    }
    return std::make_shared<const Image>(std::move(image));
}

Image CameraImages::subtracted(const Calibration& calibration) const {
    std::vector<std::uint16_t> words = frame_->image.words;
    Image image{frame_->image.columns, frame_->image.rows, std::vector<float>(words.size())};
    Counters unused;
    calibration.subtract(words, image.values, unused, [](std::size_t, const Calibration::Correction&) {});
    return image;
}

Image CameraImages::thresholded(const Calibration& calibration) const {
    Image image = has_words() ? subtracted(calibration) : frame_->values;
    const auto threshold = calibration.threshold();
    const auto level = calibration.level();
    const std::span<const std::uint16_t> words = frame_->image.words;
    // A word of a coarse range is over any threshold. A dense run has no words, so there the value decides.
    for (std::size_t pixel = 0; pixel < image.values.size(); ++pixel) {
        float& value = image.values[pixel];
        const float word =
            words.empty() ? value + static_cast<float>(level[pixel]) : static_cast<float>(words[pixel]);
        const float kept = value < 0 ? 0 : value;
        value = word < static_cast<float>(threshold[pixel]) ? 0 : kept;
    }
    return image;
}

}  // namespace fccd::gui
