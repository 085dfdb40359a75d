#include <algorithm>
#include <future>

#include "processing/core/text.h"
#include "processing/features/registry.h"
#include "tools/python/binding.h"

namespace fccd::python {

void interruptibly(const std::function<void(const StopFlag&)>& work) {
    StopFlag stop = false;
    std::optional<nb::python_error> interruption;
    std::future<void> done = std::async(std::launch::async, work, std::cref(stop));
    while (without_gil([&] { return done.wait_for(std::chrono::milliseconds{50}); }) !=
           std::future_status::ready) {
        if (!stop && PyErr_CheckSignals() != 0) {
            stop = true;
            interruption.emplace();
        }
    }
    if (interruption) {
        throw std::move(*interruption);
    }
    done.get();
}

Settings settings_from(std::string_view command, const Texts& texts, std::string_view refused) {
    if (const auto kind = texts.find("kind"); kind != texts.end()) {
        features::load_kinds(kind->second);
    }
    Settings settings{command};
    if (const auto config = texts.find("config"); config != texts.end()) {
        load_settings_file(config->second, settings);
    }
    for (const auto& [name, text] : texts) {
        if (name == "config") {
            continue;
        }
        if (settings.find(name) == nullptr || std::ranges::contains(split(refused, " "), name)) {
            throw InputError{"{} is not a setting of this call. See: fccd {} --help", name, command};
        }
        settings.set(name, text);
    }
    return settings;
}

}  // namespace fccd::python

// NOLINTNEXTLINE(performance-unnecessary-value-param,misc-use-anonymous-namespace): the macro's
NB_MODULE(_core, module) {
    using namespace fccd::python;
    module.attr("__version__") = FCCD_VERSION;
    const nb::exception<fccd::Error> error{module, "Error"};
    const nb::exception<fccd::InputError> input_error{module, "InputError", error};
    bind_runs(module);
    bind_results(module);
    bind_images(module);
    bind_commands(module);
}
