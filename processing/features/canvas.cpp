#include "processing/features/canvas.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "processing/core/error.h"
#include "processing/core/text.h"
#include "processing/core/vectorised.h"
#include "processing/io/picture_settings.h"

namespace fccd::features {
namespace {

constexpr Limits all_bytes{0, 255};

[[gnu::always_inline]] inline double grey_of(double red, double green, double blue) {
    return 0.299 * red + 0.587 * green + 0.114 * blue;
}

template <std::size_t channels>
[[gnu::always_inline]] inline void mix(const std::uint8_t* __restrict colours, std::span<std::uint8_t> grey) {
    for (std::uint8_t& pixel : grey) {
        pixel = static_cast<std::uint8_t>(
            static_cast<int>(std::rint(grey_of(colours[0], colours[1], colours[2]))));
        colours += channels;
    }
}

FCCD_VECTORISED_FOR("arch=x86-64-v4", "avx2")
void mix_bytes(const Raster& raster, std::span<std::uint8_t> grey) {
    const std::uint8_t* const colours = view_as<const std::uint8_t>(raster.samples.bytes()).data();
    raster.channels == 3 ? mix<3>(colours, grey) : mix<4>(colours, grey);
}

FCCD_VECTORISED void scale_to_bytes(const float* __restrict values, Limits window,
                                    std::span<std::uint8_t> bytes) {
    const double gain = window.high > window.low ? 255 / (double{window.high} - window.low) : 0;
    for (std::uint8_t& byte : bytes) {
        const double scaled = (double{*values++} - window.low) * gain;
        byte = static_cast<std::uint8_t>(static_cast<int>(std::rint(std::min(std::max(0.0, scaled), 255.0))));
    }
}

/// Resizes down the columns, so that whole rows are added at a time, and then transposes.
FCCD_VECTORISED std::vector<float> resize_and_turn(std::span<const float> image, Size from,
                                                   std::size_t rows) {
    const double step = static_cast<double>(from.rows) / static_cast<double>(rows);
    const double reach = std::max(step, 1.0);
    std::vector<float> turned(from.columns * rows);
    std::vector<double> sums(from.columns);
    for (std::size_t row = 0; row < rows; ++row) {
        const double centre = (static_cast<double>(row) + 0.5) * step - 0.5;
        std::ranges::fill(sums, 0);
        double total = 0;
        for (auto y = static_cast<std::size_t>(std::max(std::floor(centre - reach) + 1, 0.0));
             y < from.rows && static_cast<double>(y) < centre + reach; ++y) {
            const double weight = reach - std::abs(static_cast<double>(y) - centre);
            total += weight;
            for (std::size_t x = 0; x < from.columns; ++x) {
                sums[x] += weight * image[y * from.columns + x];
            }
        }
        for (std::size_t x = 0; x < from.columns; ++x) {
            turned[x * rows + row] = static_cast<float>(sums[x] / total);
        }
    }
    return turned;
}

std::string text_in(const NamedValues& values, std::string_view name) {
    const auto found = values.find(name);
    return found != values.end() ? to_text(found->second) : "";
}

}  // namespace

Preparation Preparation::from(const NamedValues& values) {
    Preparation preparation;
    if (const std::string text = text_in(values, "resize"); !text.empty()) {
        const auto [columns, rows] = parse_picture_size("--resize", text, "xX ", 16384);
        preparation.size = {columns, rows};
    }
    preparation.window = parse_window(text_in(values, "window"));
    return preparation;
}

std::vector<float> resized(std::span<const float> image, Size from, Size to) {
    return resize_and_turn(resize_and_turn(image, from, to.rows), {to.rows, from.columns}, to.columns);
}

Limits extent_of(std::span<const float> values) {
    Limits extent{INFINITY, -INFINITY};
    for (const float value : values) {
        if (std::isfinite(value) && (value < extent.low || value > extent.high)) {
            extent = {std::min(extent.low, value), std::max(extent.high, value)};
        }
    }
    return extent.low <= extent.high ? extent : Limits{};
}

void Canvas::prepare(const Preparation& preparation) {
    const bool shallow = raster.type == SampleType::u8;
    size_ = {raster.columns, raster.rows};
    window_ = shallow ? all_bytes : preparation.window;
    bytes_ = {};
    values_ = {};
    make_grey();
    if (const Size wanted = preparation.size.value_or(size_);
        wanted.columns != size_.columns || wanted.rows != size_.rows) {
        values_ = own_values_ = resized(values(), size_, wanted);
        bytes_ = {};
        size_ = wanted;
        if (shallow) {
            std::ignore = bytes();
            values_ = {};
        }
    }
}

void Canvas::make_grey() {
    if (raster.type == SampleType::u8 && raster.channels == 1) {
        bytes_ = view_as<const std::uint8_t>(raster.samples.bytes());
    } else if (raster.type == SampleType::u8 && raster.channels >= 3) {
        own_bytes_.resize(raster.pixels());
        mix_bytes(raster, own_bytes_);
        bytes_ = own_bytes_;
    } else if (raster.channels == 1) {
        own_values_.resize(raster.pixels());
        convert_samples(raster.type, raster.samples.bytes(), own_values_);
        values_ = own_values_;
    } else {
        colours_.resize(raster.pixels() * raster.channels);
        convert_samples(raster.type, raster.samples.bytes(), colours_);
        own_values_.resize(raster.pixels());
        for (const float* colour = colours_.data(); float& value : own_values_) {
            const double grey = raster.channels < 3 ? colour[0] : grey_of(colour[0], colour[1], colour[2]);
            value = static_cast<float>(raster.type < SampleType::f32 ? std::rint(grey) : grey);
            colour += raster.channels;
        }
        values_ = own_values_;
    }
}

plugin::Picture Canvas::picture(plugin::Pixels form) {
    using enum plugin::Pixels;
    if (form == bytes || (form == either && raster.type == SampleType::u8)) {
        return {.columns = size_.columns, .rows = size_.rows, .bytes = this->bytes()};
    }
    return {.columns = size_.columns, .rows = size_.rows, .values = this->values()};
}

std::size_t Canvas::unknown_pixels() const {
    return raster.type < SampleType::f32
               ? 0
               : std::ranges::count_if(values_, [](float value) { return std::isnan(value); });
}

Limits Canvas::window() {
    if (!window_) {
        window_ = extent_of(values_);
    }
    return *window_;
}

std::span<const float> Canvas::values() {
    if (values_.empty()) {
        own_values_.assign(bytes_.begin(), bytes_.end());
        values_ = own_values_;
    }
    return values_;
}

std::span<const std::uint8_t> Canvas::bytes() {
    if (bytes_.empty()) {
        own_bytes_.resize(values_.size());
        scale_to_bytes(values_.data(), window(), own_bytes_);
        bytes_ = own_bytes_;
    }
    return bytes_;
}

}  // namespace fccd::features
