#include "processing/render/renderer.h"

#include <cmath>

#include "processing/core/task_graph.h"
#include "processing/core/text.h"
#include "processing/io/picture_settings.h"
#include "processing/io/store/pyramid_plan.h"
#include "processing/io/store/sampling.h"
#include "processing/render/ray_caster.h"

namespace fccd::render {
namespace {

constexpr double longest_picture_side = 8192;

View view_from(const Settings& settings, const Grid& full) {
    const auto [columns, rows] =
        parse_picture_size("--size", settings.text("size"), "xX, ", longest_picture_side);
    View view{columns,
              rows,
              settings.real("azimuth"),
              settings.real("elevation"),
              settings.real("zoom"),
              settings.real("step")};
    if (settings.real("pixel") > 0) {
        view.zoom *= view.pixel_for(full.extent) / (settings.real("pixel") * full.voxel[2]);
    }
    return view;
}

std::size_t index_from(const Settings& settings, std::string_view name, std::size_t count,
                       const std::filesystem::path& input) {
    if (settings.count(name) >= count) {
        throw InputError{"--{} is {}, but those of {} go from 0 to {}", name, settings.count(name),
                         input.string(), count - 1};
    }
    return settings.count(name);
}

ColourMap map_from(const Settings& settings) {
    const auto* named = std::ranges::find(colour_map_names, settings.text("colours"), lower_case);
    return static_cast<ColourMap>(named - colour_map_names.begin());
}

}  // namespace

Renderer::Renderer(const std::filesystem::path& input, const Settings& settings)
    : store_{input, memory_limit_bytes(settings) / 4},
      stack_{0, index_from(settings, "time", store_.layout().shape.t, input),
             index_from(settings, "channel", store_.layout().shape.c, input)},
      map_{map_from(settings)},
      window_{parse_window(settings.text("window"))},
      fan_{settings.count("fan")},
      memory_bytes_{memory_limit_bytes(settings)} {
    const Grid full = Grid::of(store_.layout());
    view_ = view_from(settings, full);
    if (settings.integer("level") >= 0) {
        stack_.level = index_from(settings, "level", store_.levels().size(), input);
    } else {
        const double pixel = view_.pixel_for(full.extent);
        stack_.level = level_for(
            store_,
            {.step = per_axis([&](auto axis) { return pixel / full.voxel[axis]; }), .count = full.shape});
    }
    const Level& level = store_.levels()[stack_.level];
    grid_ = {level.shape.zyx(), per_axis([&](auto axis) { return full.voxel[axis] * level.scale[axis]; }),
             full.extent};
    block_sides_ = per_axis([&](auto axis) { return Brick::sides[axis] * settings.integer("block"); });

    const std::size_t picture_bytes = 4 * sizeof(float) * view_.columns * view_.rows;
    const std::size_t block_bytes =
        Block::bytes_for(Box3{{}, block_sides_} & level.box(), store_.layout().type);
    if (const std::size_t needed = 4 * (fan_ * picture_bytes / 2 + 2 * block_bytes + store_.decoding_bytes());
        needed > memory_bytes_) {
        throw InputError{"this picture needs a --memory of {}. Raise it, or lower --size, --block or --fan",
                         format_bytes(needed)};
    }

    shading_ = {.maximum = settings.text("mode") == "maximum",
                .opacity_length = std::ranges::min(full.voxel)};
    if (!settings.text("transfer").empty()) {
        if (shading_.maximum || window_ || settings.given("opacity") || settings.given("colours")) {
            throw InputError{
                "--transfer says all about the look. Leave out --window, --colours, --opacity and --mode "
                "maximum"};
        }
        shading_.transfer = Transfer::parse(settings.text("transfer"));
    } else if (!shading_.maximum) {
        window_ = window_ ? *window_ : usual_window();
        const double opacity = settings.real("opacity") > 0 ? settings.real("opacity") : full.usual_opacity();
        shading_.transfer = Transfer::ramp(map_, *window_, opacity);
    }
}

Limits Renderer::usual_window() {
    std::vector<float> values;
    const Box3 all = store_.levels()[stack_.level].box();
    const Index3 spots{2, 4, 4};
    Box3{{}, spots}.for_each([&](const Index3& spot) {
        const Index3 place =
            per_axis([&](auto axis) { return all.high[axis] * (2 * spot[axis] + 1) / (2 * spots[axis]); });
        const Index3 sides{2, 64, 64};
        const Box3 box =
            Box3::of_cell(per_axis([&](auto axis) { return place[axis] / sides[axis]; }), sides) & all;
        const Voxels voxels = store_.read(stack_, box, SampleType::f32);
        const auto read = view_as<const float>(std::span{voxels.bytes});
        values.insert(values.end(), read.begin(), read.end());
    });
    return robust_limits(values);
}

std::shared_ptr<const Block> Renderer::block_at(const Index3& cell) {
    if (const auto found = kept_.find(cell); found != kept_.end()) {
        return found->second;
    }
    const Box3 all{{}, grid_.shape};
    const Box3 box = Box3::of_cell(cell, block_sides_) & all;
    const SampleType stored = store_.layout().type;
    auto block = std::make_shared<const Block>(
        box, store_.read(stack_, Brick::with_halo(box) & all, Brick::type_for(stored)).view());
    if (kept_bytes_ + Block::bytes_for(box, stored) <= memory_bytes_ / 3) {
        kept_bytes_ += Block::bytes_for(box, stored);
        kept_.emplace(cell, block);
    }
    return block;
}

std::vector<Colour> Renderer::draw(Team& team, double turn_degrees, std::string_view doing) {
    View turned = view_;
    turned.azimuth_degrees += turn_degrees;
    const Camera camera{grid_, turned};
    const Box3 all{{}, grid_.shape};
    std::vector<Index3> cells = camera.front_to_back(all.cells(block_sides_));
    std::erase_if(cells, [&](const Index3& cell) {
        return TileArea::under(Box3::of_cell(cell, block_sides_) & all, camera).empty();
    });

    TaskGraph graph;
    graph.waiting_bytes = memory_bytes_ / 8;
    const auto parts = graph.source(
        cells.size(), [&](std::size_t i) { return cast_rays(*block_at(cells[i]), camera, shading_); },
        // As on a chessboard, so that the ranks have like shares from every side.
        [&](std::size_t i) { return static_cast<std::size_t>(cells[i][0] + cells[i][1] + cells[i][2]); });
    std::vector<Colour> picture;
    graph.gather(graph.reduce(parts, fan_, &Canvas::merge), [&](std::size_t /*only*/, const Canvas& canvas) {
        if (shading_.maximum && !window_) {
            window_ = robust_limits(canvas.plane(0, camera).values);
        }
        picture = canvas.colours(camera, map_, window_.value_or(Limits{}));
    });
    team.run(doing, graph);
    return picture;
}

}  // namespace fccd::render
