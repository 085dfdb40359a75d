#include "daemon/station/acquirer.h"

#include "daemon/acquisition/dark_job.h"
#include "daemon/acquisition/run_sink.h"
#include "processing/core/log.h"
#include "processing/core/text.h"
#include "processing/fastccd/dark_file.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr auto check_in_interval = 500ms;
/// The longest that a frame takes to be read out and sent.
constexpr auto readout_time = 50ms;
/// Missing frames take 33 bytes each, and a few seconds for this many.
constexpr std::uint64_t most_padding = 10'000'000;

/// Runs `step`, and returns what went wrong in it. A lost rank is beyond that.
std::string failure_of(const std::function<void()>& step) {
    try {
        step();
        return {};
    } catch (const RankLost&) {
        throw;
    } catch (const std::exception& error) {
        return error.what();
    }
}

void throw_if(const std::string& failure) {
    if (!failure.empty()) {
        throw Error{"{}", failure};
    }
}

}  // namespace

Acquirer::Acquirer(const Parts& parts) : parts_{parts}, board_{parts.board} {
    board_.on_command("cam1:Acquire", [this](bool start) { start ? request(Purpose::run) : stop(); });
    for (const Purpose purpose : {Purpose::darks, Purpose::preview}) {
        board_.on_command(action_for(purpose), [this, purpose](bool start) {
            if (start) {
                request(purpose);
            } else if (board_.on(action_for(purpose))) {
                stop();
            }
        });
    }
}

std::string_view Acquirer::action_for(Purpose purpose) {
    return std::array{"cam1:Acquire", "Dark1:Take", "cam1:Preview"}.at(static_cast<std::size_t>(purpose));
}

void Acquirer::request(Purpose purpose) {
    const std::scoped_lock lock{mutex_};
    if (job_ && job_->purpose != purpose) {
        throw InputError{"the camera is busy {}. Stop that first",
                         std::array{"acquiring", "with darks", "with a preview"}.at(
                             static_cast<std::size_t>(job_->purpose))};
    }
    if (job_) {
        return;
    }
    job_ = std::make_shared<Job>(freeze(purpose));
    stop_ = stopped_by_user_ = false;
    board_.set("Status1:Geometry_RBV", job_->recipe.geometry.text());
    if (!job_->darks()) {
        parts_.xpcs.start_run(job_->recipe, /*preview=*/purpose == Purpose::preview);
        parts_.plugins.start_run(job_->recipe, /*preview=*/purpose == Purpose::preview);
    }
    // Even a run that is refused shows both edges, or a scan would wait for ever.
    show_state(job_->darks() ? "Darks" : "Acquiring", "Acquire");
    board_.set_on("cam1:AcquireBusy", purpose == Purpose::run);
    board_.set_command(action_for(purpose), true);
    requested_.notify_one();
}

Acquirer::Job Acquirer::freeze(Purpose purpose) {
    parts_.setup.freeze();
    const Recipe recipe = parts_.setup.recipe();
    const bool darks = purpose == Purpose::darks;
    const std::uint64_t run_frames =
        std::array<std::uint64_t, 3>{1, board_.count("cam1:NumImages"), 0}.at(board_.index("cam1:ImageMode"));
    const std::uint64_t frames =
        std::array<std::uint64_t, 3>{run_frames, board_.count("Dark1:NumFrames"), 0}.at(
            static_cast<std::size_t>(purpose));
    const bool controlled = parts_.panel.has_camera();
    const auto trigger = static_cast<reg::Word>(darks && controlled ? 0 : board_.index("cam1:TriggerMode"));
    const std::uint64_t over_exposed = trigger == 0 ? board_.count("cam1:FrameStr") : 0;
    const Exposures exposures{
        Seconds{board_.real("cam1:AcquireTime")}, Seconds{board_.real("cam1:AcquirePeriod")},
        frames > 0 ? frames + over_exposed : 0, trigger, board_.count("cam1:FrameStr") > 0};
    Job job{purpose,
            recipe,
            {FrameFormat{recipe.geometry},
             {.frames = frames, .skip_frames = over_exposed, .starts_on_a_frame = controlled},
             {trigger == 0, std::max(Seconds{parts_.settings.real("timeout")}, 2.5 * exposures.exposure)}},
            exposures,
            {parts_.writers[0]->wanted(), parts_.writers[1]->wanted()},
            board_.index("cam1:FCRICGain"),
            std::chrono::duration<double, std::ratio<3600>>{board_.real("Dark1:MaxAge")}};
    job.refusal = failure_of([&] {
        job.plan.format = FrameFormat{recipe.geometry, board_.integer("cam1:ExtraBytes")};
        parts_.panel.reserve();
    });
    return job;
}

void Acquirer::stop() {
    const std::scoped_lock lock{mutex_};
    if (job_ && !stopped_by_user_.exchange(true)) {
        stop_ = true;
        show_state("Draining", "Aborting");
    }
}

void Acquirer::prepare(Crew& crew) const {
    const Recipe recipe = parts_.setup.recipe();
    crew.prepare(recipe, FrameFormat{recipe.geometry});
}

void Acquirer::serve(Crew& crew, const StopFlag& quit) {
    while (!quit) {
        std::unique_lock lock{mutex_};
        requested_.wait_for(lock, check_in_interval, [this] { return job_ != nullptr; });
        const std::shared_ptr<Job> job = job_;
        lock.unlock();
        if (job) {
            work(crew, *job);
        } else if (crew.check_in()) {
            return;
        } else {
            prepare(crew);  // now, so that the next run starts at once
        }
    }
}

void Acquirer::work(Crew& crew, Job& job) {
    running_ = &job;
    frames_in_run_ = 0;
    parts_.ledger.start_job();
    parts_.health.start_run(job.plan.assembly.frames * (job.darks() ? dark_ranges() : 1));
    if (!job.darks()) {
        parts_.display.start_run();
    }
    try {
        finish(job, failure_of([&] { job.darks() ? take_darks(crew, job) : take_run(crew, job); }));
    } catch (const RankLost& error) {
        failure_of([&] { parts_.panel.call(&CameraControl::stop_triggers); });
        finish(job, error.what());
        throw;
    }
}

void Acquirer::take_run(Crew& crew, Job& job) {
    std::string failure;
    for (std::size_t i = 0; i < parts_.writers.size() && job.purpose == Purpose::run; ++i) {
        // Even a file that refuses the run's frames has to keep their places.
        writers_in_run_.push_back(parts_.writers.at(i));
        failure += failure_of([&] { parts_.writers.at(i)->start_run(job.recipe, job.files_expected.at(i)); });
    }
    RunSink sink{parts_.ledger, *this, job.recipe.dark ? job.recipe.dark->timestamp : 0, job.dark_max_age};
    failure = failure_of([&] {
        throw_if(failure);
        throw_if(job.refusal);
        crew.prepare(job.recipe, job.plan.format);
        expose(job, [&] {
            crew.run(job.plan, sink, stop_);
            sink.finish();
        });
    });
    keep_files_in_step(job);
    throw_if(failure);
}

/// A scan finds a trigger's frames in the file by counting, so one that failed must still fill its places.
void Acquirer::keep_files_in_step(const Job& job) {
    const std::uint64_t wanted = job.plan.assembly.frames;
    if (!stopped_by_user_ && wanted > frames_in_run_ + most_padding) {
        for (FileWriter* writer : writers_in_run_) {
            writer->seal_open_file(
                std::format("an acquisition failed {} frames before its end, too many to store as missing. "
                            "The file is closed, so that no later frame takes their places",
                            wanted - frames_in_run_));
        }
        return;
    }
    while (frames_in_run_ < wanted && !stopped_by_user_) {
        number_offset_ = 0;
        failure_of([&] { append(FrameForms::missing(next_number_, seconds_now())); });
        parts_.ledger.count_frames(FrameStatus::missing);
    }
}

void Acquirer::take_darks(Crew& crew, Job& job) {
    throw_if(job.refusal);
    Dark about{job.recipe.geometry};
    const std::size_t ranges = dark_ranges();
    std::string failure = failure_of([&] {
        parts_.beamline.shut_out_light(true);
        for (std::size_t range = 0; range < ranges && !stop_; ++range) {
            DarkSink sink{parts_.ledger};
            parts_.panel.call([range](CameraControl& camera) { camera.set_gain_range(range); });
            expose(job, [&] { crew.sum_darks(job.plan, range == 0, sink, stop_); });
            sink.count_missing_before(parts_.ledger.source().frames);
            if (range == 0) {
                about.frames = parts_.ledger.counters().frames_whole;
                about.timestamp = sink.first_timestamp();
            }
        }
    });
    failure += failure_of([&] { parts_.beamline.shut_out_light(false); });
    failure += failure_of(
        [&] { parts_.panel.call([&](CameraControl& camera) { camera.set_gain_range(job.gain_range); }); });
    throw_if(failure);
    if (stop_) {
        return;
    }
    about.exposure_s = job.exposures.exposure.count();
    Dark dark{job.recipe.geometry};
    const std::vector<DarkSums> sums = crew.take_dark_sums();
    fill_in_dark(dark, sums, about);
    if (ranges > 1 && (dark.ranges[1].mean.empty() || dark.ranges[2].mean.empty())) {
        log::warning("the camera did not follow the forced gains, so the dark lacks a coarse range");
    }
    save(std::move(dark));
}

void Acquirer::save(Dark dark) {
    OutputFile output{parts_.root.make_folder("darks") / timed_name("dark", dark.timestamp, ".h5"),
                      /*overwrite=*/false};
    save_dark(output, dark);
    log::info("saved {}", output.path().string());
    parts_.setup.use_dark(std::move(dark), output.path());
}

void Acquirer::expose(Job& job, const std::function<void()>& stream) {
    const auto note_stop = [&](bool frames_under_way) {
        if (frames_under_way) {
            quiet_from_ =
                Clock::now() + std::chrono::ceil<Clock::duration>(job.exposures.exposure + readout_time);
        }
    };
    parts_.panel.call([&](CameraControl& camera) {
        note_stop(camera.stop_triggers());  // as an earlier daemon may have left it running
        job.exposures = camera.rounded(job.exposures);
        if (job.exposures.trigger_source == 0) {
            job.plan.silence.period = job.exposures.period + job.exposures.exposure;
        }
        board_.set("cam1:AcquireTimeActual_RBV", job.exposures.exposure.count());
        board_.set("cam1:AcquirePeriodActual_RBV", job.exposures.period.count());
    });
    while (Clock::now() < quiet_from_ && !stop_) {
        std::this_thread::sleep_for(10ms);
    }

    // Both steps, and the note of a failure, run on the camera's thread. Arming overlaps the ranks' start.
    const auto trigger_failure = std::make_shared<std::string>();
    const auto failed = [this, trigger_failure](const std::string& failure) {
        *trigger_failure = failure;
        stop_ = true;
    };
    parts_.panel.post([exposures = job.exposures](CameraControl& camera) { camera.arm(exposures); }, failed);
    const auto trigger = [exposures = job.exposures, trigger_failure](CameraControl& camera) {
        throw_if(*trigger_failure);
        camera.trigger(exposures);
    };
    // Stopping overlaps the last frames' reduction. If it fails then, it is tried again below, and reported.
    const auto stop_triggers = [stopped = std::make_shared<bool>(false)](CameraControl& camera) {
        if (!*stopped) {
            camera.stop_triggers();
            *stopped = true;
        }
    };
    parts_.ledger.start_stream(
        [this, trigger, failed] { parts_.panel.post(trigger, failed); },
        [this, stop_triggers] { parts_.panel.post(stop_triggers, [](const std::string&) {}); });
    const std::string stream_failure = failure_of(stream);
    const SourceReport source = parts_.ledger.source();
    if (source.ending == Ending::stopped && stream_failure.empty() && !stop_) {
        stop();  // a signal reached another rank first
    }
    const std::string stop_failure = failure_of([&] {
        parts_.panel.call([&](CameraControl& camera) {
            stop_triggers(camera);
            note_stop(source.ending != Ending::finished || !job.exposures.ends_by_itself());
        });
    });
    throw_if(*trigger_failure);
    throw_if(stream_failure);
    throw_if(source.ending == Ending::interrupted ? source.reason.data() : stop_failure);
}

void Acquirer::append(const FrameForms& forms) {
    constexpr std::uint64_t lap = 65536;
    FrameForms numbered = forms;
    // Each run unwraps the camera's number afresh, but one file may span many runs.
    const std::uint64_t number = forms[Storage::raw].number;
    if (frames_in_run_++ == 0) {
        number_offset_ = (std::max(next_number_, number) - number + lap - 1) / lap * lap;
    }
    for (ReducedFrame& frame : numbered.forms) {
        frame.number = number + number_offset_;
    }
    next_number_ = number + number_offset_ + 1;

    std::string failure;
    for (FileWriter* writer : writers_in_run_) {
        failure += failure_of([&] { writer->append(numbered); });  // the other writer still gets this frame
    }
    const Geometry& geometry = running_->recipe.geometry;
    parts_.xpcs.offer(numbered);
    parts_.plugins.offer(numbered);
    parts_.health.note(numbered, geometry.pixels());
    parts_.display.offer(numbered, geometry, ++frames_, frames_in_run_ == running_->plan.assembly.frames);
    throw_if(failure);
}

/// The writers commit by themselves. They only need to know when a frame can no longer be in a queue.
void Acquirer::commit_if_due() {
    if (const auto now = Clock::now(); now >= next_catch_up_) {
        next_catch_up_ = now + 100ms;
        if (const SourceReport source = parts_.ledger.source(); source.frames <= frames_in_run_) {
            for (FileWriter* writer : writers_in_run_) {
                writer->note_caught_up(source.settled_until);
            }
        }
    }
}

void Acquirer::finish(const Job& job, const std::string& failure) {
    for (FileWriter* writer : std::exchange(writers_in_run_, {})) {
        writer->end_run();
    }
    parts_.xpcs.end_run();
    parts_.plugins.end_run();
    parts_.display.finish();
    parts_.health.show_run();

    const Counters books = parts_.ledger.counters();
    const bool aborted = stopped_by_user_ && job.plan.assembly.frames > 0;
    const std::scoped_lock lock{mutex_};
    if (!failure.empty()) {
        board_.announce(failure, Alarm::major);
    } else if (books.frames_lost()) {
        board_.announce(describe_loss(books), Alarm::minor);
    } else if (job.darks()) {
        board_.announce(aborted ? "the darks were stopped, and the older ones stay in use"
                                : "the darks are taken");
    } else {
        board_.announce(books.frames_expected == 1
                            ? "1 frame, whole"
                            : std::format("{} frames, all whole", books.frames_expected));
    }
    failure.empty() ? show_state("Idle", aborted ? "Aborted" : "Idle") : show_state("Error", "Error");
    parts_.setup.thaw();
    parts_.panel.release();
    board_.set_on("cam1:AcquireBusy", false);
    board_.set_command(action_for(job.purpose), false);
    job_ = nullptr;
}

void Acquirer::show_state(std::string_view state, std::string_view detector_state) {
    const Alarm alarm = state == "Error" ? Alarm::major : Alarm::none;
    board_.set("Status1:State_RBV", std::string{state}, alarm);
    board_.set("cam1:DetectorState_RBV", std::string{detector_state}, alarm);
}

}  // namespace fccd
