#pragma once

#include <functional>

#include "processing/core/settings.h"
#include "processing/features/record.h"
#include "processing/io/output_file.h"

namespace fccd::features {

inline constexpr std::int64_t format_version = 1;

/// After each `commit` the file holds all that was appended, and keeps it through a kill.
class FeatureWriter {
public:
    /// `output` must outlive it.
    FeatureWriter(const OutputFile& output, const std::vector<Field>& fields, const NamedValues& parameters);
    ~FeatureWriter();
    FeatureWriter(const FeatureWriter&) = delete;
    FeatureWriter& operator=(const FeatureWriter&) = delete;

    void append(const Record& record);
    void commit();
    /// Closes the file.
    void finish(bool complete);

private:
    struct Datasets;

    const OutputFile& output_;
    std::unique_ptr<Datasets> datasets_;
};

/// Throws InputError, naming the file, for whatever is wrong with it.
class FeatureReader {
public:
    explicit FeatureReader(std::filesystem::path path);
    ~FeatureReader();
    FeatureReader(const FeatureReader&) = delete;
    FeatureReader& operator=(const FeatureReader&) = delete;

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] std::uint64_t images() const { return images_; }
    [[nodiscard]] bool complete() const { return complete_; }
    [[nodiscard]] const NamedValues& parameters() const { return parameters_; }
    /// Where the job ran, which the names of its files may be relative to.
    [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
    /// The fields by which images can be compared.
    [[nodiscard]] std::vector<Field> comparable() const;

    /// Every image in order, with the values of these fields.
    void read(std::span<const Field> fields, const std::function<void(const Record&)>& take) const;

private:
    struct File;

    std::filesystem::path path_;
    std::unique_ptr<File> file_;
    std::uint64_t images_ = 0;
    bool complete_ = false;
    NamedValues parameters_;
    std::filesystem::path folder_;
};

}  // namespace fccd::features
