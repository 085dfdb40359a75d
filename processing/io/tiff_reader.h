#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "processing/io/samples.h"

struct tiff;

namespace fccd {

/// Reads TIFF and BigTIFF, in strips or tiles, with any compression that libtiff has.
/// Throws InputError, naming the file, for whatever is damaged in it. Not thread-safe.
class TiffReader {
public:
    struct Page {
        std::size_t columns = 0;
        std::size_t rows = 0;
        /// Samples in each pixel.
        std::size_t channels = 1;
        SampleType type = SampleType::u16;

        [[nodiscard]] std::size_t samples() const { return columns * rows * channels; }
        [[nodiscard]] std::size_t bytes() const { return samples() * sample_bytes(type); }
    };

    struct Window {
        std::size_t left = 0;
        std::size_t top = 0;
        std::size_t columns = 0;
        std::size_t rows = 0;
    };

    /// Starts at the first page.
    explicit TiffReader(std::filesystem::path path);
    TiffReader(const TiffReader&) = delete;
    TiffReader& operator=(const TiffReader&) = delete;
    ~TiffReader() = default;

    /// Whether a file that starts with these bytes is a TIFF.
    [[nodiscard]] static bool recognises(std::string_view start);

    [[nodiscard]] std::size_t pages() const;
    /// Whether the present page's header names none after it.
    [[nodiscard]] bool ends_here() const;
    /// The levels after 0 are the page's smaller copies.
    void go_to(std::size_t page, std::size_t level = 0);
    /// Of the present page, itself included.
    [[nodiscard]] std::size_t levels() const { return smaller_.size() + 1; }
    [[nodiscard]] const Page& page() const { return page_; }

    /// Fills `page().bytes()` bytes: rows as stored, channels interleaved, in this host's byte order.
    void read(std::span<std::byte> samples);
    /// The same, converted.
    void read(std::span<float> values);
    /// The same for a window. Where that reaches beyond the page, `samples` is left as it is.
    void read(const Window& window, std::span<std::byte> samples);
    /// Whether any window can be read without touching the rest.
    [[nodiscard]] bool has_plain_rows() const;
    /// A size at whose multiples windows can be read without decoding anything twice.
    [[nodiscard]] Window cheapest_window() const;

    // A tag of this page, or empty if it has none of that kind. Private tags are read too.
    [[nodiscard]] std::optional<std::string> text_tag(std::uint32_t tag) const;
    /// The first value of a numeric tag.
    [[nodiscard]] std::optional<double> number_tag(std::uint32_t tag) const;

private:
    struct Field;

    void describe_page();
    void undo_differences(std::span<std::byte> samples, std::size_t columns) const;
    void read_strips(std::span<std::byte> samples);
    void read_blocks(const Window& window, std::span<std::byte> samples);
    void read_plain_rows(const Window& window, std::span<std::byte> samples);
    [[nodiscard]] bool is_planar() const;
    /// The size of a tile or a strip.
    [[nodiscard]] Window block() const;
    [[nodiscard]] std::optional<Field> field(std::uint32_t tag) const;
    [[noreturn]] void fail() const;

    std::filesystem::path path_;
    /// What libtiff last complained of.
    std::string complaint_;
    std::unique_ptr<tiff, void (*)(tiff*)> tiff_;
    Page page_;
    /// The page and the level that libtiff is at, unless it failed to get there.
    std::optional<std::pair<std::size_t, std::size_t>> place_;
    std::vector<std::uint64_t> smaller_;
    std::vector<std::byte> block_;
    /// Whether this page's predictor is undone here, and not by libtiff.
    bool differenced_ = false;
    /// ImageJ gives a stack of over 4 GiB one header, with all its planes back to back. 0 for other files.
    std::size_t headless_pages_ = 0;
    /// From the first of those planes to the present one.
    std::uint64_t plane_offset_ = 0;
};

}  // namespace fccd
