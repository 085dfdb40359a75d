#include <fccd/plugin.h>
#include <unistd.h>

using namespace fccd::plugin;

/// Misbehaves as it is told, from its fourth image on.
class Faulty : public Algorithm {
public:
    explicit Faulty(const Options& options) : fault_{options.text("fault")} {
        if (options.flag("refuse")) {
            throw std::invalid_argument{"these settings are no good"};
        }
    }

    std::vector<Output> outputs() const override { return {{"total"}}; }

    void process(const Picture& picture, Results results) override {
        const std::string fault = ++calls_ > 3 ? fault_ : "none";
        if (fault == "throw") {
            throw std::runtime_error{"out of cheese"};
        }
        if (fault == "throw_int") {
            throw 7;
        }
        while (fault == "hang") {
            ::pause();
        }
        if (fault == "slow") {
            ::usleep(300'000);
        }
        double total = 0;
        for (const float value : picture.values) {
            total += value;
        }
        results[0].assign(fault == "too_many" ? 2 : 1, total);
    }

private:
    std::string fault_;
    int calls_ = 0;
};

FCCD_PLUGIN(.name = "faulty", .help = "Misbehaves.",
            .settings = {{"fault", Setting::Type::choice, "none", "none|throw|throw_int|too_many|slow|hang",
                          "", ""},
                         {"refuse", Setting::Type::flag, "false", "", "", ""}},
            .make = make<Faulty>)
