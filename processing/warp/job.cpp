#include "processing/warp/job.h"

#include <cmath>
#include <ranges>

#include "processing/core/text.h"

namespace fccd::warp {
namespace {

/// Has the shape and the chunks of an image, and reads nothing.
class BlankSource : public ChunkSource {
public:
    explicit BlankSource(const ChunkSource& real) {
        layout = real.layout;
        levels = real.levels;
        scratch_chunks = real.scratch_chunks;
    }
    void read(const ChunkId& /*id*/, std::span<std::byte> /*samples*/) override {}
};

std::unique_ptr<ChunkSource> open_input(const std::filesystem::path& path, bool dry_run) {
    std::unique_ptr<ChunkSource> real = open_image(path);
    return dry_run ? std::make_unique<BlankSource>(*real) : std::move(real);
}

ImageLayout output_layout(const Settings& settings, ImageLayout layout, const ImageLayout& fixed) {
    const double scale = settings.real("scale");
    std::vector<double> size{std::ceil(static_cast<double>(fixed.shape.x) * scale - 1e-6),
                             std::ceil(static_cast<double>(fixed.shape.y) * scale - 1e-6)};
    if (const std::string& text = settings.text("size"); !text.empty()) {
        size = parse_numbers(text, "xX,");
        if (size.size() != 2 ||
            std::ranges::any_of(size, [](double n) { return n < 1 || n > 1e12 || n != std::floor(n); })) {
            throw InputError{"--size must be columns and rows, such as 4000x3000, not '{}'", text};
        }
    }
    layout.shape.x = static_cast<std::size_t>(size[0]);
    layout.shape.y = static_cast<std::size_t>(size[1]);
    layout.voxel_um = {layout.voxel_um[0], fixed.voxel_um[1] / scale, fixed.voxel_um[2] / scale};
    const std::string method = settings.text("method") == "tps"
                                   ? "a thin-plate spline"
                                   : std::format("weighted polynomials of degree {}, delta {}",
                                                 settings.integer("degree"), settings.real("delta"));
    layout.notes += std::format("{}Warped by {}, {}, with the points of {}.",
                                layout.notes.empty() ? "" : "\n", method, settings.text("interpolation"),
                                std::filesystem::path{settings.text("points")}.filename().string());
    return layout;
}

/// The pixels of an image in one unit of the landmarks, along x and y.
Position pixels_per_unit(const Settings& settings, const ImageLayout& image, std::string_view which) {
    const std::string& unit = settings.text("point_unit");
    const bool calibrated = image.voxel_um[1] > 0 && image.voxel_um[2] > 0;
    if (unit == "pixel" || (unit == "image" && !calibrated)) {
        return {1, 1};
    }
    if (!calibrated) {
        throw InputError{
            "--point-unit {} needs images that state their pixel size, and {} does not. Give the points in "
            "pixels",
            unit, which};
    }
    const double unit_um = unit == "image" ? image.stated_unit_um : micrometres_in(unit);
    return {unit_um / image.voxel_um[2], unit_um / image.voxel_um[1]};
}

}  // namespace

Box Tiling::box(std::size_t tile) const {
    const std::size_t left = tile % across() * tile_columns;
    const std::size_t top = tile / across() * tile_rows;
    const auto narrow = [](std::size_t pixel) { return static_cast<std::int32_t>(pixel); };
    return {narrow(left), narrow(top), narrow(std::min(left + tile_columns, columns)),
            narrow(std::min(top + tile_rows, rows))};
}

Job::Job(const Settings& settings, const std::filesystem::path& path)
    : Job{settings, path,
          open_image(settings.text("fixed").empty() ? path.string() : settings.text("fixed"))->layout} {}

Job::Job(const Settings& settings, const std::filesystem::path& path, const ImageLayout& fixed)
    : dry_run{settings.flag("dry_run")},
      input{open_input(path, dry_run), 0},
      output{output_layout(settings, input.layout(), fixed), OutputOptions::from(settings)},
      input_tiles{Tiling::of(input.levels().front())},
      output_tiles{Tiling::of(output.levels.front())},
      sampling{input_tiles.box(0).joined(input_tiles.box(input_tiles.count() - 1)), input.layout().type,
               settings.text("interpolation") == "nearest"},
      landmarks{parse_landmarks(TextFile{settings.required("points")})} {
    const Position from = pixels_per_unit(settings, input.layout(), "the input");
    const Position to = pixels_per_unit(settings, fixed, "--fixed");
    const double scale = settings.real("scale");
    for (auto& [moving, target] : landmarks.points) {
        moving = {moving.x * from.x, moving.y * from.y};
        target = {target.x * to.x * scale, target.y * to.y * scale};
    }
    std::unique_ptr<Mapping> mapping;
    try {
        check_points(settings);
        mapping = settings.text("method") == "tps"
                      ? fit_thin_plate_spline(landmarks.points)
                      : fit_polynomials(landmarks.points, static_cast<int>(settings.integer("degree")),
                                        settings.real("delta"));
    } catch (const InputError& error) {
        throw InputError{"{}: {}", settings.text("points"), error.what()};
    }
    for (const auto& [moving, target] : landmarks.points) {
        const Position found = mapping->at(target);
        largest_residual_px =
            std::max(largest_residual_px, std::hypot(found.x - moving.x, found.y - moving.y));
    }
    mesh_.emplace(std::move(mapping), landmarks.points);
}

/// A landmark file does not state its unit, and the wrong one would give a plausible picture.
void Job::check_points(const Settings& settings) {
    const auto& points = landmarks.points;
    const auto share_within = [&](Position ControlPoint::* side, const Tiling& image, double part) {
        const auto inside = [part](double place, std::size_t size) {
            return place >= -1 && place <= static_cast<double>(size) * part;
        };
        const auto count = std::ranges::count_if(points, [&](const ControlPoint& point) {
            return inside((point.*side).x, image.columns) && inside((point.*side).y, image.rows);
        });
        return static_cast<double>(count) / static_cast<double>(points.size());
    };
    const double pixel_um = input.layout().voxel_um[2];
    const std::string advice =
        std::format("Check --point-unit, which is '{}'; the input {}", settings.text("point_unit"),
                    pixel_um > 0 ? std::format("has pixels of {:g} um", pixel_um) : "states no pixel size");
    if (share_within(&ControlPoint::input, input_tiles, 1.25) < 0.5) {
        throw InputError{"most moving points lie outside the input's {}x{} pixels. {}", input_tiles.columns,
                         input_tiles.rows, advice};
    }
    if (share_within(&ControlPoint::input, input_tiles, 0.4) == 1) {
        warnings.push_back("every moving point lies in the input's upper left corner. " + advice);
    }
    if (share_within(&ControlPoint::output, output_tiles, 1) < 0.5 && !settings.given("size")) {
        warnings.emplace_back("most fixed points lie outside the output. Name their image with --fixed");
    }
    if (landmarks.moves_in_z) {
        warnings.emplace_back(
            "the points move in z too, which is ignored: every plane gets the same 2D warp");
    }
}

std::vector<Block> Job::blocks_of(std::size_t tile) {
    const Box box = output_tiles.box(tile);
    std::vector<Block> blocks;
    for (const Patch& patch :
         mesh_.value().patches_over(box)) {  // NOLINT(bugprone-unchecked-optional-access)
        const Box part = patch.square.within(box);
        for (std::int32_t top = part.top; top < part.bottom; top += Block::side) {
            for (std::int32_t left = part.left; left < part.right; left += Block::side) {
                const Box pixels = part.within({left, top, left + Block::side, top + Block::side});
                if (const Box reach = find_reach(patch, pixels, sampling); !reach.empty()) {
                    blocks.push_back({patch, pixels, reach});
                }
            }
        }
    }
    return blocks;
}

Extent Job::corner_of(std::size_t plane) const {
    const Extent& shape = output.layout.shape;
    return Extent{shape.t, shape.c, shape.z, 1, 1}.place_at(plane);
}

ChunkId Job::input_chunk(std::size_t plane, std::size_t tile) const {
    const Extent at = corner_of(plane);
    const Extent& chunk = input.levels().front().chunk;
    return {0,
            {at.t / chunk.t, at.c / chunk.c, at.z / chunk.z, tile / input_tiles.across(),
             tile % input_tiles.across()}};
}

std::size_t Job::output_tile_bytes() const {
    return output.levels.front().chunk.samples() * sample_bytes(sampling.type);
}

Canvas<std::byte> Job::blank_tile(std::size_t tile, Buffer& buffer) const {
    buffer.resize(dry_run ? 0 : output_tile_bytes() + Canvas<std::byte>::slack_bytes);
    std::ranges::fill(buffer.bytes(), std::byte{});
    const Box box = output_tiles.box(tile);
    const auto side = static_cast<std::int32_t>(output.options.chunk_side);
    return {{box.left, box.top, box.left + side, box.top + side}, buffer.bytes().data()};
}

void Job::encode(std::size_t plane, std::size_t tile, const Buffer& buffer, Buffer& result) const {
    if (!dry_run) {
        output.encode_samples({0, output.levels.front().grid().place_at(plane * output_tiles.count() + tile)},
                              buffer.bytes().first(output_tile_bytes()), result);
    }
}

}  // namespace fccd::warp
