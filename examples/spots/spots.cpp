// A plug-in that finds the pixels that are over a level, and brighter than their eight neighbours.
#include <fccd/plugin.h>

using namespace fccd::plugin;

class Spots : public Algorithm {
public:
    explicit Spots(const Options& options) : level_{options.real("level")} {}

    std::vector<Output> outputs() const override {
        return {{.name = "count", .help = "How many spots there are."},
                {.name = "places", .help = "x, y and value of each.", .width = 3, .ragged = true}};
    }

    void process(const Picture& picture, Results results) override {
        const auto at = [&](std::size_t x, std::size_t y) { return picture.values[y * picture.columns + x]; };
        std::vector<double>& places = results[1];
        for (std::size_t y = 1; y + 1 < picture.rows; ++y) {
            for (std::size_t x = 1; x + 1 < picture.columns; ++x) {
                bool is_spot = at(x, y) > level_;  // false for an unknown pixel, which is NaN
                for (int i = 0; i < 9 && is_spot; ++i) {
                    is_spot = i == 4 || at(x, y) > at(x + i % 3 - 1, y + i / 3 - 1);
                }
                if (is_spot) {
                    places.insert(places.end(), {double(x), double(y), at(x, y)});
                }
            }
        }
        results[0] = {double(places.size() / 3)};
    }

private:
    double level_;
};

FCCD_PLUGIN(.name = "spots", .help = "Finds bright spots.",
            .settings = {{"level", Setting::Type::real, "100", "0..1e9", "counts",
                          "What a spot must exceed."}},
            .make = make<Spots>)
