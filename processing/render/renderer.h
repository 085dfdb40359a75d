#pragma once

#include <map>

#include "processing/core/settings.h"
#include "processing/core/team.h"
#include "processing/io/store/image_store.h"
#include "processing/render/canvas.h"

namespace fccd::render {

/// Draws a stored volume by blocks, as the settings of `volume render` say. Every rank of a team has one, and
/// keeps the blocks that are its own from one picture to the next, as far as its memory goes.
class Renderer {
public:
    /// Throws InputError if the input or the settings are at fault.
    Renderer(const std::filesystem::path& input, const Settings& settings);

    /// The picture with the volume turned so much further. Only the leader gets it.
    [[nodiscard]] std::vector<Colour> draw(Team& team, double turn_degrees, std::string_view doing);

    [[nodiscard]] const View& view() const { return view_; }
    [[nodiscard]] std::size_t level() const { return stack_.level; }
    /// On the leader, once a picture is drawn. Empty if the user gave a transfer function.
    [[nodiscard]] std::optional<Limits> window() const { return window_; }

private:
    [[nodiscard]] std::shared_ptr<const Block> block_at(const Index3& cell);
    /// From boxes spread through the stack.
    [[nodiscard]] Limits usual_window();

    ImageStore store_;
    StackId stack_;
    View view_;
    Grid grid_;
    Shading shading_;
    ColourMap map_;
    std::optional<Limits> window_;
    Index3 block_sides_;
    std::size_t fan_;
    std::size_t memory_bytes_;
    std::size_t kept_bytes_ = 0;
    std::map<Index3, std::shared_ptr<const Block>> kept_;
};

}  // namespace fccd::render
