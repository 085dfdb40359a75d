#include "daemon/station/serve.h"

#include "daemon/plugins/channels.h"
#include "daemon/station/acquirer.h"
#include "daemon/station/saved_settings.h"
#include "daemon/xpcs/shared_analysis.h"
#include "processing/core/log.h"

namespace fccd {
namespace {

using namespace std::chrono_literals;

/// The sink rank's parts, in the order in which they depend on each other.
struct Daemon {
    MPIFCCD& engine;
    const Settings& settings;
    Beamline& beamline;
    const StopFlag& quit;

    features::Kinds kinds = features::load_kinds(settings.text("plugins"));
    StationChannels table{kinds, settings.values()};
    Board board{table.channels};
    DataRoot root{settings.text("data_root")};
    Ledger ledger{};
    Setup setup{board, root};
    CameraPanel panel{board, root, settings, beamline, quit};
    FileWriter::Surroundings surroundings{board,  root,     setup,
                                          ledger, beamline, settings.count("queue_mib") * mebibyte};
    FileWriter images{"HDF1:", surroundings};
    FileWriter events{"Sparse1:", surroundings};
    Display display{board, setup};
    Health health{board, ledger, root};
    LiveCorrelator xpcs{board, setup, root, &engine};
    LivePlugins plugins{board, root, kinds, settings};
    Acquirer acquirer{{board,
                       settings,
                       root,
                       setup,
                       ledger,
                       beamline,
                       panel,
                       {&images, &events},
                       display,
                       health,
                       xpcs,
                       plugins}};
    SavedSettings saved{board, root, settings};

    // Two threads, so that a disk that hangs does not freeze the progress PVs.
    TaskThread progress{100ms, [this] { show_progress(); }};
    TaskThread housekeeping{1s, [this] { keep_house(); }};

    void show_progress() {
        if (quit) {
            acquirer.stop();
        }
        if (board.text("cam1:DetectorState_RBV") == "Acquire" ||
            board.text("Status1:State_RBV") == "Draining" || board.real("cam1:ArrayRate_RBV") > 0) {
            health.show_run();
        }
        images.show_progress();
        events.show_progress();
    }

    void keep_house() {
        health.show_disk();
        setup.show_dark();
        saved.save_if_changed();
    }

    void shut_down(const std::string& failure) {
        board.close();
        images.shut_down(failure);
        events.shut_down(failure);
        housekeeping.call([this] { saved.save_if_changed(); });
    }
};

/// Between streams, the longest task of another rank is to set up the ring, at 256 MiB a second or more.
std::chrono::duration<double> patience_with_ranks(const Settings& settings) {
    return std::chrono::duration<double>{settings.real("rank_timeout") +
                                         static_cast<double>(settings.count("ring_mib")) / 256};
}

}  // namespace

Counters serve(MPIFCCD& engine, const Settings& settings, Beamline* beamline,
               const OpenFrontEnd& open_front_end, const StopFlag& quit) {
    Crew crew{engine, settings, quit};
    if (!engine.runs_sink()) {
        const std::jthread xpcs_share = take_xpcs_share(engine);
        crew.follow_orders();
        return {};
    }
    const auto dismiss = [&] {
        if (!engine.broken()) {
            crew.dismiss();
        }
    };
    try {
        Daemon daemon{engine, settings, *beamline, quit};
        daemon.acquirer.prepare(crew);
        const std::shared_ptr<void> front_end = open_front_end(daemon.board);
        log::info("listening for packets on {}, and for PVs {}* on {}", crew.address(),
                  settings.text("prefix"), settings.text("epics_interface"));
        try {
            engine.within(patience_with_ranks(settings), [&] { daemon.acquirer.serve(crew, quit); });
        } catch (const std::exception& error) {
            daemon.shut_down(error.what());
            throw;
        }
        daemon.shut_down({});
        dismiss();
        return daemon.ledger.all_counters();
    } catch (const std::exception&) {
        dismiss();
        throw;
    }
}

}  // namespace fccd
