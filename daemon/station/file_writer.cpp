#include "daemon/station/file_writer.h"

#include <H5pubconf.h>

#include <cmath>

#include "daemon/station/channel_table.h"
#include "processing/core/log.h"
#include "processing/core/text.h"

#ifndef H5_HAVE_THREADSAFE
#error "The daemon writes two files and loads darks at once, so it needs a thread-safe build of HDF5."
#endif

namespace fccd {

using namespace std::chrono_literals;

FileWriter::FileWriter(std::string block, const Surroundings& surroundings)
    : block_{std::move(block)},
      around_{surroundings},
      board_{surroundings.board},
      thread_{250ms, [this] { commit(); }} {
    board_.on_command(pv("Capture"), [this](bool capture) { request(capture); });
    board_.on_write(pv("FilePath"), [this](Value& folder) { check_folder(folder); });
    board_.on_write(pv("FileTemplate"), [](const Value& pattern) {
        std::ignore = expand_template(std::get<std::string>(pattern), "", "", 0);
    });
    board_.on_write(pv("NDArrayPort"), [this](const Value& port) {
        if (std::get<std::string>(port) != camera_port) {
            throw InputError{"{} stores whole frames, so its port must be {}", block_, camera_port};
        }
    });
    board_.set_count(pv("NDimensions_RBV"), 2);
    board_.write(pv("FilePath"), around_.root.path().string());
}

FileWriter::~FileWriter() {
    shut_down({});
}

Storage FileWriter::storage() const {
    if (block_ == "Sparse1:") {
        return Storage::sparse;
    }
    return board_.on(pv("Storage")) ? Storage::dense : Storage::raw;
}

void FileWriter::check_folder(Value& folder) {
    auto& name = std::get<std::string>(folder);
    name += name.empty() || name.ends_with('/') ? "" : "/";
    // One outside the root is echoed all the same, as clients wait for that, but no file is opened there.
    bool exists = false;
    try {
        const DataRoot& root = around_.root;
        exists = std::filesystem::is_directory(
            board_.integer(pv("CreateDirectory")) != 0 ? root.make_folder(name) : root.resolve(name));
    } catch (const std::exception& error) {
        board_.announce(error.what(), Alarm::minor);
    }
    board_.set_on(pv("FilePathExists_RBV"), exists);
}

void FileWriter::request(bool capture) {
    if (wanted_.exchange(capture) == capture) {
        return;
    }
    if (capture) {
        board_.set_on(pv("Capture"), true);
        thread_.post([this, limit = board_.count(pv("NumCapture"))] { open(limit); });
    } else {
        thread_.post([this, now = seconds_now()] { stop_at(now); });
    }
}

void FileWriter::open(std::uint64_t limit) {
    try {
        const Recipe recipe = around_.setup.recipe();
        RunDescription description{recipe.geometry, storage(), around_.setup.parameters()};
        if (description.storage != Storage::raw && !recipe.dark) {
            throw InputError{"a {} file needs a dark of {}. Take one with Dark1:Take",
                             name_of(description.storage), recipe.geometry.text()};
        }
        if (description.storage == Storage::dense && !recipe.dense) {
            throw InputError{"this acquisition began before dense storage was chosen. Start it again"};
        }
        if (description.storage != Storage::raw) {
            description.dark = *recipe.dark;
            description.threshold = threshold_image(*recipe.dark, recipe.reduction.sigma);
        }
        description.parameters.merge(around_.beamline.metadata());

        const std::uint64_t number = board_.count(pv("FileNumber"));
        const std::filesystem::path path =
            around_.root.resolve(expand_template(board_.text(pv("FileTemplate")), board_.text(pv("FilePath")),
                                                 board_.text(pv("FileName")), number));
        if (std::filesystem::exists(path)) {
            throw InputError{"{} exists already. Change the name or the number", path.string()};
        }
        std::ignore = around_.root.make_folder(path.parent_path());
        const StorageOptions options{
            .path = path,
            .live = true,
            .roll_frames = description.storage == Storage::sparse ? board_.count(pv("RollFrames")) : 0,
            .queue_bytes = around_.queue_bytes};
        const auto books = [&ledger = around_.ledger, before = around_.ledger.all_counters()] {
            return ledger.all_counters() -= before;
        };
        const std::shared_ptr<OpenFile> file{
            new OpenFile{recipe,
                         limit,
                         {options, std::move(description),
                          books}}};  // NOLINT(modernize-make-shared): RunStorage cannot be moved

        board_.set(pv("FullFileName_RBV"), file->storage.files().back().string());
        board_.set_on(pv("FilePathExists_RBV"), true);
        board_.add_count(pv("FileNumber"), board_.index(pv("AutoIncrement")));
        board_.set(pv("WriteMessage"), std::string{});
        board_.set_on(pv("WriteStatus"), false);
        file_ = file;
        show_progress();
        board_.set_command(pv("Capture"), true);
    } catch (const std::exception& error) {
        report_failure(error.what());
        wanted_ = false;
        board_.set_command(pv("Capture"), false);
    }
}

void FileWriter::start_run(const Recipe& recipe, bool file_expected) {
    const bool saves_by_itself = board_.text(pv("FileWriteMode")) == "Single" && board_.on(pv("AutoSave")) &&
                                 board_.on(pv("EnableCallbacks")) && !wanted_.exchange(true);
    thread_.call([&] {
        if (saves_by_itself) {
            open(0);
        }
    });
    const std::scoped_lock lock{mutex_};
    running_ = true;
    closes_with_run_ = saves_by_itself;
    const std::shared_ptr<OpenFile> file = file_;
    if (!file && (file_expected || saves_by_itself) && board_.on(pv("WriteStatus"))) {
        throw Error{"{} {}", block_, board_.text(pv("WriteMessage"))};
    }
    if (file && !file->sealed) {
        const Storage storage = file->storage.description().storage;
        Recipe needed = file->recipe;
        needed.dense = storage == Storage::dense || recipe.dense;
        if (storage == Storage::raw ? needed.geometry != recipe.geometry : needed != recipe) {
            throw InputError{
                "the geometry, the dark or the reduction has changed since {} opened its file. Stop Capture, "
                "and start it again",
                block_};
        }
    }
}

void FileWriter::append(const FrameForms& forms) {
    const std::scoped_lock lock{mutex_};
    const std::shared_ptr<OpenFile> file = file_;
    if (file && !file->sealed && file->stop_at && forms[Storage::raw].timestamp > *file->stop_at) {
        seal(file);
    }
    try {
        if (file && !file->sealed) {
            file->storage.append(forms);
            ++frames_not_shown_;
            if (++file->frames == file->limit) {
                seal(file);
            }
        }
    } catch (const std::exception& error) {
        seal(file, error.what());
    }
    if (!failure_in_run_.empty()) {
        throw Error{"{} {}", block_, std::exchange(failure_in_run_, {})};
    }
}

void FileWriter::note_caught_up(double timestamp) {
    const std::scoped_lock lock{mutex_};
    if (const std::shared_ptr<OpenFile> file = file_; file && file->stop_at && timestamp > *file->stop_at) {
        seal(file);
    }
}

void FileWriter::seal_open_file(const std::string& failure) {
    const std::scoped_lock lock{mutex_};
    if (const std::shared_ptr<OpenFile> file = file_) {
        seal(file, failure);
    }
}

void FileWriter::end_run() {
    std::unique_lock lock{mutex_};
    running_ = false;
    failure_in_run_.clear();
    drained_.notify_one();
    const std::shared_ptr<OpenFile> file = file_;
    if (std::exchange(closes_with_run_, false) && file) {
        seal(file);
    }
    const bool closing = file && file->sealed;
    lock.unlock();
    if (closing) {
        thread_.call([] {});  // a file that this run filled is then safe by the time that the run is done
    }
    show_progress();
}

/// Frames that had arrived by then, and are still in a queue, belong in the file.
void FileWriter::stop_at(double timestamp) {
    std::unique_lock lock{mutex_};
    if (const std::shared_ptr<OpenFile> file = file_) {
        file->stop_at = timestamp;
        drained_.wait(lock, [&] { return !running_ || file->sealed; });
        file->sealed = true;
        lock.unlock();
        close(file);
    }
}

void FileWriter::commit() {
    const std::scoped_lock lock{mutex_};
    const std::shared_ptr<OpenFile> file = file_;
    try {
        if (file && !file->sealed) {
            file->storage.commit_if_due();
        }
    } catch (const std::exception& error) {
        seal(file, error.what());
    }
}

void FileWriter::seal(const std::shared_ptr<OpenFile>& file, std::string failure) {
    if (std::exchange(file->sealed, true)) {
        return;
    }
    failure_in_run_ = running_ ? failure : "";
    file->failure = std::move(failure);
    if (file->stop_at) {
        drained_.notify_one();
    } else {
        wanted_ = false;
        thread_.post([this, file] { close(file); });
    }
}

void FileWriter::close(const std::shared_ptr<OpenFile>& file) {
    if (file_.load() != file) {
        return;
    }
    std::string failure = file->failure;
    try {
        file->storage.close(failure.empty(), failure.empty() ? "capture ended" : failure);
        log::info("closed {} with {} frame{}", file->storage.files().back().string(), file->frames.load(),
                  file->frames == 1 ? "" : "s");
    } catch (const std::exception& error) {
        failure = std::format("{}. Close it with fccd repair", error.what());
    }
    if (!failure.empty()) {
        report_failure(failure);
    }
    board_.set(pv("FullFileName_RBV"), file->storage.files().back().string());
    show_progress();
    file_ = nullptr;
    board_.set_command(pv("Capture"), false);
}

void FileWriter::report_failure(const std::string& message) {
    board_.set(pv("WriteMessage"), message, Alarm::major);
    board_.set_on(pv("WriteStatus"), true, Alarm::major);
    board_.announce(block_ + " " + message, Alarm::major);
}

void FileWriter::shut_down(const std::string& failure) {
    thread_.call([&] { seal_open_file(failure); });
    thread_.call([] {});
}

void FileWriter::show_progress() {
    const std::scoped_lock lock{show_mutex_};
    board_.add_count(pv("ArrayCounter"), frames_not_shown_.exchange(0));
    if (const std::shared_ptr<OpenFile> file = file_) {
        const ChunkPipeline::Load load = file->storage.load();
        const Alarm filling = load.fill > 0.5 ? Alarm::minor : Alarm::none;
        board_.set_count(pv("NumCaptured_RBV"), file->frames);
        board_.set_count(pv("NumFlushed_RBV"), file->storage.flushed_frames());
        board_.set(pv("QueueUse_RBV"), std::round(100 * load.fill),
                   load.stalled_for > 2s ? Alarm::major : filling);
    }
}

}  // namespace fccd
