#include <algorithm>

#include "processing/core/log.h"
#include "processing/features/contact_sheet.h"
#include "processing/features/extractor.h"
#include "processing/features/image_finder.h"
#include "processing/features/image_loader.h"
#include "processing/io/output_folder.h"
#include "processing/io/text_file.h"
#include "tools/commands/features/commands.h"

namespace fccd {
namespace {

using namespace features;
namespace fs = std::filesystem;

void warn_if_incomplete(const FeatureReader& file) {
    if (!file.complete()) {
        log::warning("{} is incomplete, so only its {} images so far are used", file.path().string(),
                     file.images());
    }
}

/// Measures one more image, just as those of the file were.
std::vector<double> measure_like(const FeatureReader& file, const Field& field, const fs::path& image,
                                 std::uint64_t frame) {
    check_input(image);
    std::vector<Entry> entries;
    find_images(
        image, [&](const Entry& entry) { return entry.frame == frame; },
        [&](const Entry& entry) {
            entries.push_back(entry);
            return entries.size() < 2;
        });
    if (entries.size() != 1) {
        throw InputError{"{} has {} with the frame index {}. Name one image", image.string(),
                         entries.empty() ? "no image" : "several images", frame};
    }
    Canvas canvas;
    try {
        ImageLoader{}.load(entries.front(), canvas.raster);
    } catch (const InputError& error) {
        throw InputError{"cannot search for {}: {}", image.string(), error.what()};
    }
    Extractor extractor{load_kinds(field.path.substr(0, field.path.find('/'))), file.parameters()};
    Record record{image, frame};
    extractor.measure({&canvas, 1}, std::array{&record});
    const auto same = std::ranges::find(extractor.fields(), field.path, &Field::path);
    if (same == extractor.fields().end() || same->output.width != field.output.width) {
        throw InputError{"the plug-in no longer gives {} as {} has it. Make that file again", field.path,
                         file.path().string()};
    }
    return record.values[same - extractor.fields().begin()];
}

/// For each cluster, the members that are nearest to its centre, the nearest first.
struct Sheets {
    std::size_t room;
    std::vector<std::vector<Match>> images;

    void offer(const Record& record, const Member& member) {
        std::vector<Match>& sheet = images[member.cluster];
        if (sheet.size() < room || (room > 0 && member.distance < sheet.back().distance)) {
            sheet.insert(std::ranges::upper_bound(sheet, member.distance, {}, &Match::distance),
                         {record.name, record.frame, member.distance});
            sheet.resize(std::min(sheet.size(), room));
        }
    }

    void draw(const fs::path& folder, const OutputFolder& output) const {
        std::vector<Match> all;
        for (const std::vector<Match>& sheet : images) {
            all.insert(all.end(), sheet.begin(), sheet.end());
        }
        const Thumbnails thumbnails{folder, all};
        for (std::size_t cluster = 0; cluster < images.size() && room > 0; ++cluster) {
            output.write(std::format("cluster_{:03}.png", cluster), thumbnails.sheet(images[cluster]));
        }
    }
};

bool is_of_a_clustering(const fs::path& file) {
    const std::string name = file.filename();
    return name == "clusters.csv" || (name.starts_with("cluster_") && name.ends_with(".png"));
}

}  // namespace

Summary run_features_search(const Invocation& call) {
    const Settings& settings = call.settings;
    if (call.inputs.size() != 2) {
        throw InputError{"give a result and one image, as in: fccd features search features.h5 image.png"};
    }
    const std::string& out = settings.text("out");
    if (!out.empty()) {
        if (!out.ends_with(".png")) {
            throw InputError{"--out must end in .png, and {} does not", out};
        }
        refuse_same_file(out, call.inputs[1]);
        OutputFile::check_name(out, settings.flag("overwrite"));
    }
    const FeatureReader file{call.input};
    warn_if_incomplete(file);
    const Field field = field_to_compare(file, settings.text("by"));
    const std::vector<Match> matches =
        nearest_images(file, field, measure_like(file, field, call.inputs[1], settings.count("frame")),
                       settings.count("top"));
    if (!out.empty()) {
        std::vector<Match> shown{{fs::absolute(call.inputs[1]), settings.count("frame")}};
        shown.insert(shown.end(), matches.begin(), matches.end());
        const std::vector<std::byte> sheet = Thumbnails{file.folder(), shown}.sheet(shown);
        write_text(out, std::string_view{view_as<const char>(std::span{sheet})}, settings.flag("overwrite"));
    }
    std::vector<std::string> lines;
    lines.reserve(matches.size());
    for (const Match& match : matches) {
        lines.push_back(std::format("{:.5f} {}", match.distance, label_of({match.name, match.frame})));
    }
    Summary summary;
    summary.add("images", file.images());
    summary.add("by", field.path);
    summary.add("nearest", lines);
    summary.add_list("matches", [matches](const auto& emit) {
        for (const Match& match : matches) {
            emit(std::format(R"({{"file":{},"frame":{},"distance":{:.7g}}})", json_string(match.name),
                             match.frame, match.distance));
        }
    });
    return summary;
}

Summary run_features_cluster(const Invocation& call) {
    const Settings& settings = call.settings;
    OutputFolder output{settings.required("out"), settings.flag("overwrite"), is_of_a_clustering};
    const FeatureReader file{call.input};
    warn_if_incomplete(file);
    const Field field = field_to_compare(file, settings.text("by"));
    const Clustering clustering = k_means(image_vectors(file, field, settings.count("seed")),
                                          settings.count("clusters"), settings.count("seed"));

    Sheets sheets{settings.count("sheet_images"), std::vector<std::vector<Match>>(clustering.centres.size())};
    std::vector<std::uint64_t> sizes(clustering.centres.size());
    std::string table = "file,frame,cluster,distance\n";
    auto member = clustering.members.begin();
    file.read({}, [&](const Record& record) {
        table += std::format("{},{},{},{:.6g}\n", csv_cell(record.name), record.frame, member->cluster,
                             member->distance);
        ++sizes[member->cluster];
        sheets.offer(record, *member++);
    });
    output.write("clusters.csv", std::as_bytes(std::span{table}));
    sheets.draw(file.folder(), output);
    if (call.stop) {
        throw Error{"interrupted, so nothing was written"};
    }
    output.finish();

    NamedValues named_sizes;
    for (std::size_t cluster = 0; cluster < sizes.size(); ++cluster) {
        named_sizes[std::format("cluster_{:03}", cluster)] = static_cast<std::int64_t>(sizes[cluster]);
    }
    Summary summary;
    summary.add("images", file.images());
    summary.add("by", field.path);
    summary.add("clusters", std::uint64_t{sizes.size()});
    summary.add("sizes", named_sizes);
    summary.add("folder", settings.text("out"));
    return summary;
}

}  // namespace fccd
